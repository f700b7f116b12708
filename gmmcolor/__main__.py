from gmmcolor.cli import main

main()
