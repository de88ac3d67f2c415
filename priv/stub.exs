# The parallel compiler takes only files. This one lets a worker run a function under it.
Mutare.Worker.Compiler.run_inside()
