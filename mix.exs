defmodule Mutare.MixProject do
  use Mix.Project

  def project do
    [
      app: :mutare,
      version: "0.1.0",
      elixir: "~> 1.18",
      description: "Fast mutation testing for Elixir, on warm test VMs.",
      compilers: Mix.compilers() ++ [:mutare_nif],
      elixirc_paths: if(Mix.env() == :test, do: ["lib", "test/support"], else: ["lib"]),
      package: package()
    ]
  end

  def application, do: [extra_applications: [:logger, :crypto]]

  defp package do
    [
      # The Hex package `mutare` is another project.
      name: "mutare_nif",
      licenses: ["MIT"],
      links: %{},
      files: ~w(mix.exs lib priv/*.{sh,exs} Cargo.toml Cargo.lock native/*/{Cargo.toml,src}
                README.md CHANGELOG.md LICENSE)
    ]
  end
end
