from c2pnk.cli.main import main

main()
