defmodule Mutare.MixProject do
  use Mix.Project

  def project do
    [
      app: :mutare,
      version: "0.1.0",
      elixir: "~> 1.18",
      compilers: Mix.compilers() ++ [:mutare_nif],
      elixirc_paths: if(Mix.env() == :test, do: ["lib", "test/support"], else: ["lib"])
    ]
  end

  def application, do: [extra_applications: [:logger, :crypto]]
end
