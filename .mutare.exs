# The engine, its workers and the commands are tested end to end, at seconds a mutant.
[
  exclude: ["lib/mutare/{engine,worker}.ex", "lib/mutare/{engine,worker}/**", "lib/mix/**"],
  test_args: ["--exclude", "end_to_end"]
]
