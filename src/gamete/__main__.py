from gamete.cli.main import main

main()
