defmodule Mutare.Scope.Git do
  @moduledoc false
  # Asks git what `--since` covers.

  # These fix the diff's shape, whatever the user's git configuration says.
  @diff ~w(-c core.quotePath=false diff --relative --unified=0 --inter-hunk-context=0 --text
           --find-renames --no-color --no-ext-diff --no-textconv --ignore-cr-at-eol --dst-prefix=b/)

  @doc "The working tree against its merge base with `ref`, with paths relative to `root`."
  @spec changes!(Path.t(), String.t()) :: %{diff: String.t(), untracked: [String.t()]}
  def changes!(root, ref) do
    System.find_executable("git") || fail!(ref, "git is not on the PATH.")
    base = root |> git!(ref, ["merge-base", "--end-of-options", ref, "HEAD"]) |> last_line()
    untracked = git!(root, ref, ~w(ls-files -z --others --exclude-standard -- *.ex))

    %{
      diff: git!(root, ref, @diff ++ [base, "--", "*.ex"]),
      untracked: String.split(untracked, "\0", trim: true)
    }
  end

  # Warnings, such as the one for an ambiguous name, come before the answer.
  defp last_line(output), do: output |> String.split("\n", trim: true) |> List.last()

  defp git!(root, ref, args) do
    case System.cmd("git", args, cd: root, stderr_to_stdout: true, env: [{"GIT_DIFF_OPTS", nil}]) do
      {output, 0} -> String.replace_invalid(output)
      {"", _} -> fail!(ref, "#{ref} and HEAD have no commit in common.")
      {output, _} -> fail!(ref, "git: " <> String.trim(output))
    end
  end

  @spec fail!(String.t(), String.t()) :: no_return()
  defp fail!(ref, detail) do
    raise Mutare.Error,
      reason: :git,
      title: "Could not find the changes since #{ref}.",
      detail: detail,
      next:
        "--since takes a branch, tag or commit of the project's git repository. A shallow clone " <>
          "lacks the history: run git fetch --unshallow, or set fetch-depth: 0 in GitHub Actions."
  end
end
