from optiling._cli import main

main(prog_name="optiling")
