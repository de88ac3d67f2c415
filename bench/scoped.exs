# Times a narrow `mix mutare` against a plain `mix test`, with the caches as it finds them.
#
#     elixir bench/scoped.exs PROJECT --line lib/cart.ex:12

[root | options] = System.argv()
root = Path.expand(root)

time = fn args, folder, env ->
  run = fn ->
    System.cmd("mix", args, cd: folder, env: [{"MIX_ENV", env}], stderr_to_stdout: true)
  end

  {us, {output, status}} = :timer.tc(run)
  status == 0 || raise "mix #{Enum.join(args, " ")} failed:\n#{output}"
  Float.round(us / 1.0e6, 2)
end

mutare = Path.expand("..", __DIR__)
time.(["compile"], mutare, "dev")
time.(["compile"], root, "test")
plain = time.(["test"], root, "test")
scoped = time.(["mutare", root, "--quiet" | options], mutare, "dev")
IO.puts("mix test #{plain} s, mix mutare #{scoped} s: #{Float.round(scoped / plain, 2)} times")
