//! The set-ups of `client/editors`, in the editors themselves.

use std::path::{Path, PathBuf};

use semaprax_tests::{PATIENCE, Run, Sandbox, eventually, shop, tools};

use super::SUMS;

/// A user with the server on the `PATH`.
fn user() -> Sandbox {
    let (server, others) = (tools::server(), std::env::var_os("PATH").unwrap());
    let folders = server
        .parent()
        .map(Path::to_owned)
        .into_iter()
        .chain(std::env::split_paths(&others));
    Sandbox::new().with_env("PATH", std::env::join_paths(folders).unwrap())
}

fn set_up(editor: &str) -> PathBuf {
    tools::repository().join("client/editors").join(editor)
}

/// The false clause stands after an emoji.
fn sums_with_a_false_clause() -> String {
    let (sound, _) = SUMS.split_once("@id(\"sums.next\")").unwrap();
    format!("{sound}@id(\"é🦀\") fn same(n: i64) -> i64 ensures result > n {{ n }}\n")
}

#[test]
fn neovim_follows_a_user_from_a_false_contract_to_a_proof() {
    let Some(nvim) = tools::optional("nvim") else {
        return;
    };
    let sums = sums_with_a_false_clause();
    let as_on_windows = format!("\u{feff}{}", sums.replace('\n', "\r\n"));
    for (encoding, text) in [("utf-8", &sums), ("utf-16", &as_on_windows)] {
        let sandbox = user();
        let data = sandbox.path("data");
        let packages = data.join("nvim/site/pack/semaprax/start");
        std::fs::create_dir_all(&packages).unwrap();
        std::os::unix::fs::symlink(set_up("neovim"), packages.join("neovim")).unwrap();
        sandbox.write("sums 🦀.spx", text);
        shop::write(&sandbox, "shop");
        let mut command = sandbox.command(&nvim);
        command.env("XDG_DATA_HOME", data);
        command.args(["--headless", "-u", "NORC", "-l"]);
        command.arg(tools::repository().join("tests/e2e/editors/neovim.lua"));
        command.arg(PATIENCE.as_millis().to_string()).arg(encoding);
        let session = Run::of(&mut command).exits(0);
        assert!(
            session.stdout.ends_with("the importer refuted\n"),
            "{session:?}"
        );
        assert_eq!(&sandbox.read("sums 🦀.spx"), text);
    }
}

#[test]
fn helix_shows_verdicts_and_applies_the_suggested_clause() {
    let (Some(hx), Some(tmux)) = (tools::optional("hx"), tools::optional("tmux")) else {
        return;
    };
    let sandbox = user().with_env("XDG_CONFIG_HOME", set_up(""));
    sandbox.write("sums.spx", sums_with_a_false_clause());
    let terminal = Terminal { sandbox, tmux };
    let hx = hx.to_str().unwrap();
    terminal.tmux(&["new-session", "-d", "-x", "160", "-y", "40", hx, "sums.spx"]);

    terminal.shows("ensures result > n ✗ refuted");
    terminal.tmux(&["send-keys", "/t >", "Enter", "a=", "Escape"]);
    terminal.shows("ensures result >= n ✓ proved");
    terminal.tmux(&["send-keys", "/total / people", "Enter", "Space", "a"]);
    terminal.shows("Add `requires people");
    terminal.tmux(&["send-keys", "Enter"]);
    terminal.shows("people: i64) -> i64 ✓ safety proved");
}

/// A tmux server of its own, on a socket in the sandbox.
struct Terminal {
    sandbox: Sandbox,
    tmux: PathBuf,
}

impl Terminal {
    fn command(&self) -> std::process::Command {
        let mut command = self.sandbox.command(&self.tmux);
        command
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.sandbox.path("tmux.sock"));
        command
    }

    fn tmux(&self, args: &[&str]) -> String {
        Run::of(self.command().args(args)).exits(0).stdout
    }

    fn shows(&self, text: &str) {
        let what = format!("the screen shows `{text}`");
        eventually(&what, || self.tmux(&["capture-pane", "-p"]).contains(text));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.command().arg("kill-server").output().ok();
    }
}
