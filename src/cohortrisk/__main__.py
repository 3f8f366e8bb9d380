from cohortrisk.cli import main

main()
