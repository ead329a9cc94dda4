"""What a shell line did, command by command. Nothing here runs one."""
