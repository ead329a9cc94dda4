from khipu.cli import main

main(owns_process=True)
