from hasoc_kit.cli import main

main()
