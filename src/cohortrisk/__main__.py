from cohortrisk.commands.cli import main

main()
