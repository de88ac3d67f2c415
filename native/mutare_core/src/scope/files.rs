//! The files in scope, chosen before any is read.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use super::{Changes, Error, Scope};

/// One OTP application of the project. Paths are relative to the project's root.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct App {
    pub name: String,
    pub dir: String,
    /// The folders that are mutated by default.
    pub source_dirs: Vec<String>,
    /// Every compiled file, test support included.
    pub files: Vec<String>,
}

/// A file, a folder or a glob of either.
struct Pattern<'a> {
    text: &'a str,
    glob: GlobMatcher,
}

impl<'a> Pattern<'a> {
    fn all(texts: impl IntoIterator<Item = &'a String>) -> Result<Vec<Self>, Error> {
        let pattern = |text: &'a String| {
            let glob = GlobBuilder::new(text).literal_separator(true).build();
            let glob = glob.map_err(|e| Error::BadGlob(text.clone(), e.kind().to_string()))?;
            let glob = glob.compile_matcher();
            Ok(Self { text, glob })
        };
        texts.into_iter().map(pattern).collect()
    }

    /// In an umbrella a pattern may also start at an app, so that `lib` means every app's.
    fn matches(&self, app: &App, file: &str) -> bool {
        let file = Path::new(file);
        let in_app = file.strip_prefix(&app.dir).into_iter();
        let mut folders = in_app.chain([file]).flat_map(Path::ancestors);
        self.text == "." || folders.any(|p| p == Path::new(self.text) || self.glob.is_match(p))
    }
}

/// The paths to scan, sorted.
pub fn files(apps: &[App], scope: &Scope) -> Result<Vec<String>, Error> {
    let unknown = |name: &&String| apps.iter().all(|app| app.name != **name);
    if let Some(name) = scope.app.iter().find(unknown) {
        return Err(Error::UnknownApp(name.clone()));
    }
    let compiled = || {
        apps.iter()
            .flat_map(|app| app.files.iter().map(move |file| (app, file)))
    };
    let (only, exclude) = (Pattern::all(&scope.paths)?, Pattern::all(&scope.exclude)?);
    let idle = |pattern: &&Pattern| !compiled().any(|(app, file)| pattern.matches(app, file));
    if let Some(pattern) = only.iter().find(idle) {
        return Err(Error::UnknownPath(pattern.text.to_owned()));
    }

    let has_line = |file: &String| scope.line.iter().any(|(path, ..)| path == file);
    let wanted = |app: &App, file: &String| {
        if only.is_empty() {
            let holds = |dir: &String| dir == "." || Path::new(file).starts_with(dir);
            has_line(file) || app.source_dirs.iter().any(holds)
        } else {
            only.iter().any(|pattern| pattern.matches(app, file))
        }
    };
    let mut chosen: Vec<String> = compiled()
        .filter(|(app, _)| scope.app.is_empty() || scope.app.contains(&app.name))
        .filter(|(_, file)| scope.line.is_empty() || has_line(file))
        .filter(|(app, file)| wanted(app, file))
        .filter(|(app, file)| !exclude.iter().any(|pattern| pattern.matches(app, file)))
        .map(|(_, file)| file.clone())
        .collect();

    if let Some((path, ..)) = scope.line.iter().find(|(path, ..)| !chosen.contains(path)) {
        return Err(if compiled().any(|(_, file)| file == path) {
            Error::OutOfScope(path.clone())
        } else {
            Error::UnknownPath(path.clone())
        });
    }
    if let Some(changed) = scope.changes.as_ref().map(Changes::lines) {
        chosen.retain(|file| changed.contains_key(file));
    }
    chosen.sort();
    chosen.dedup();
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings(texts: &[&str]) -> Vec<String> {
        texts.iter().map(|text| text.to_string()).collect()
    }

    fn chosen(narrow: impl FnOnce(&mut Scope)) -> Result<String, Error> {
        let app = |name: &str, files: &[&str]| App {
            name: name.into(),
            dir: name.into(),
            source_dirs: vec![format!("{name}/lib")],
            files: files.iter().map(|file| format!("{name}/{file}")).collect(),
        };
        let apps = [
            app("b", &["lib/[id].ex", "library/w.ex"]),
            app("a", &["lib/x.ex", "lib/gen/y.ex", "test/z.ex"]),
        ];
        let mut scope = Scope::default();
        narrow(&mut scope);
        files(&apps, &scope).map(|files| files.join(" "))
    }

    #[test]
    fn takes_the_source_folders_by_default() {
        let all = "a/lib/gen/y.ex a/lib/x.ex b/lib/[id].ex";
        assert_eq!(chosen(|_| ()).unwrap(), all);
        assert_eq!(chosen(|s| s.paths = strings(&["lib"])).unwrap(), all);
    }

    #[test]
    fn only_takes_files_folders_and_globs() {
        for (path, expected) in [
            ("a/lib/gen", "a/lib/gen/y.ex"),
            ("a/lib/*.ex", "a/lib/x.ex"),
            ("**/{x,z}.ex", "a/lib/x.ex a/test/z.ex"),
            ("b/lib/[id].ex", "b/lib/[id].ex"),
        ] {
            assert_eq!(chosen(|s| s.paths = strings(&[path])).unwrap(), expected);
        }
    }

    #[test]
    fn exclude_app_and_line_narrow() {
        let exclude = strings(&["lib/gen/**", "b", "absent"]);
        assert_eq!(chosen(|s| s.exclude = exclude).unwrap(), "a/lib/x.ex");
        let app = strings(&["b"]);
        assert_eq!(chosen(|s| s.app = app).unwrap(), "b/lib/[id].ex");
        let line = vec![("a/test/z.ex".into(), 1, None)];
        assert_eq!(chosen(|s| s.line = line).unwrap(), "a/test/z.ex");
    }

    #[test]
    fn an_option_that_matches_nothing_is_an_error() {
        let path = chosen(|s| s.paths = strings(&["a/li"]));
        assert_eq!(path, Err(Error::UnknownPath("a/li".into())));
        let app = chosen(|s| s.app = strings(&["c"]));
        assert_eq!(app, Err(Error::UnknownApp("c".into())));
        let glob = chosen(|s| s.exclude = strings(&["{a"]));
        assert!(matches!(glob, Err(Error::BadGlob(..))));
        let line = chosen(|s| {
            s.line = vec![("a/lib/x.ex".into(), 1, None)];
            s.exclude = strings(&["a"]);
        });
        assert_eq!(line, Err(Error::OutOfScope("a/lib/x.ex".into())));
    }
}
