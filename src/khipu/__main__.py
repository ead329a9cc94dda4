from khipu.cli import main

main()
