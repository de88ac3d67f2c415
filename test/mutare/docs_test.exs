defmodule Mutare.DocsTest do
  use ExUnit.Case, async: true

  alias Mutare.Options

  @pages ["README.md" | Path.wildcard("docs/*.md")]

  defp blocks(page, language) do
    for [code] <- Regex.scan(~r/^```#{language}\n(.*?)^```/ms, File.read!(page), capture: [1]),
        do: code
  end

  test "the configuration page has the option table" do
    assert File.read!("docs/configuration.md") =~ Options.Table.markdown(),
           "Put this in docs/configuration.md:\n\n" <> Options.Table.markdown()
  end

  @tag :tmp_dir
  test "the configuration page's files are valid", %{tmp_dir: root} do
    assert [_ | _] = files = blocks("docs/configuration.md", "elixir")

    for file <- files do
      File.write!(Path.join(root, ".mutare.exs"), file)
      assert %{call_routes: [_ | _]} = Options.load!(root, [])
    end
  end

  test "the page on moving has the advice for each of the other package's options" do
    for {keys, advice} <- Options.Foreign.all() do
      row = "| #{Enum.map_join(keys, ", ", &"`#{&1}`")} | #{advice} |"
      assert String.replace(File.read!("docs/moving.md"), "`", "") =~ String.replace(row, "`", "")
    end
  end

  test "every command in the docs has valid options" do
    commands =
      for page <- @pages,
          block <- blocks(page, "sh"),
          [line] <- Regex.scan(~r/^mix mutare (--[^#|>\n]*)/m, block, capture: [1]),
          do: line

    assert commands != []

    for line <- commands,
        do: assert({[_ | _], []} = Options.Argv.parse!(OptionParser.split(line)))
  end

  test "every link between pages leads to a file" do
    broken =
      for page <- @pages,
          [link] <-
            Regex.scan(~r/\]\(([\w.\/-]+\.\w+)(?:#[\w-]+)?\)/, File.read!(page), capture: [1]),
          not File.exists?(Path.expand(link, Path.dirname(page))),
          do: {page, link}

    assert broken == []
  end
end
