"""Everything that changes a store. Every face goes through here."""
