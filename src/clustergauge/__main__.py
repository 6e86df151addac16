from clustergauge.cli.app import main

main()
