from mldan.cli.app import main

main()
