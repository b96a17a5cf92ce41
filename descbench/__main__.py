from descbench.cli import main

main()
