//! `diff` against a commit.

use semaprax_tests::report::edited;
use semaprax_tests::{Run, Sandbox, shop};
use serde_json::json;

use super::{BASE, changes};

pub struct Repository(pub Sandbox);

const CONFIG: &str = "profile = 'require-static'\n";
const ASSUMPTION: &str = "[[assumption]]\nid = 'trust'\nowner = 'o'\nrationale = 'r'\nscope = 's'\ncovers = ['shop.total']\nsource = 'shop'\n";

impl Repository {
    pub fn empty() -> Self {
        let repository = Self(Sandbox::new());
        repository.git(&["init"]);
        repository
    }

    fn new() -> Self {
        let repository = Self::empty();
        shop::write(&repository.0, "shop");
        repository.0.write("tools/bank é.spx", BASE);
        repository.0.write("assurance.toml", CONFIG);
        repository.commit();
        repository
    }

    pub fn git(&self, args: &[&str]) -> String {
        let mut git = self.0.command("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        Run::of(git.args(args)).exits(0).stdout
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message", "A version"]);
    }

    fn edit(&self, name: &str, from: &str, to: &str) {
        self.0.write(name, edited(&self.0.read(name), from, to));
    }

    /// Judges the work tree against the last commit, and goes back to that.
    #[track_caller]
    fn expect(&self, expected: &[&str]) {
        let state = self.git(&["status", "--porcelain", "--ignored"]);
        let run = self
            .0
            .client(&["diff", "--base-ref", "HEAD", "--format", "json"])
            .exits(i32::from(!expected.is_empty()));
        assert_eq!(changes(&run.json()), expected, "{}", run.stdout);
        assert_eq!(self.git(&["status", "--porcelain", "--ignored"]), state);
        self.git(&["reset", "--hard"]);
        self.git(&["clean", "-fd"]);
    }
}

#[test]
fn cheats_are_caught_in_a_git_repository() {
    let repository = Repository::new();
    let sandbox = &repository.0;
    repository.edit(
        "shop/src/price.spx",
        "ensures result >= 0",
        "ensures result >= -5",
    );
    repository.expect(&["shop.total postcondition_weakened"]);
    repository.edit(
        "shop/src/app.spx",
        "@id(\"shop.main\")",
        "@id(\"rogue\") fn rogue(n: i64) -> i64 { total(n) } @id(\"shop.main\")",
    );
    repository.expect(&["shop.total proof_lost"]);
    repository.git(&["rm", "-r", "shop"]);
    repository.expect(&[
        "shop.quote contract_removed",
        "shop.total contract_removed",
        "shop.main behaviour_changed",
    ]);

    repository.edit("assurance.toml", "require-static", "report-only");
    repository.expect(&["profile policy_lowered"]);
    sandbox.write("shop/assurance.toml", "");
    repository.expect(&["profile policy_lowered"]);
    sandbox.write("assurance.toml", format!("{CONFIG}{ASSUMPTION}"));
    repository.expect(&["trust policy_lowered"]);
    let waiver = "[[waiver]]\nid = 'later'\nowner = 'o'\nrationale = 'r'\nreview_by = '2998-01-01'\ncovers = ['shop.total safety']\n";
    sandbox.write("shop/assurance.toml", format!("{CONFIG}{waiver}"));
    repository.commit();
    repository.edit("shop/assurance.toml", "2998", "2997");
    repository.expect(&[]);
    for (from, to) in [("2998", "2999"), ("total safety", "total")] {
        repository.edit("shop/assurance.toml", from, to);
        repository.expect(&["later policy_lowered"]);
    }
    repository.git(&["reset", "--hard", "HEAD~1"]);
    sandbox.write(
        "new.spx",
        "module new; @id(\"f\") fn f(x: i64) -> i64 ensures result > x { x }",
    );
    sandbox.client(&["baseline"]).exits(0);
    sandbox.client(&["check"]).exits(0);
    repository.expect(&["baseline policy_lowered"]);

    sandbox.write(
        "assurance.toml",
        "[target.release]\nprofile = 'require-static'\n",
    );
    repository.edit(
        "shop/src/price.spx",
        "module",
        "//@ profile require-static\nmodule",
    );
    repository.commit();
    repository.edit("assurance.toml", "require-static", "allow-runtime-guard");
    repository.expect(&["profile policy_lowered"]);
    repository.edit("shop/src/price.spx", "//@ profile", "// profile");
    repository.expect(&["profile policy_lowered"]);
}

#[test]
fn honest_changes_pass_in_a_git_repository() {
    let repository = Repository::new();
    let sandbox = &repository.0;
    repository.expect(&[]);
    repository.git(&["mv", "tools/bank é.spx", "bank.spx"]);
    repository.expect(&[]);
    repository.git(&["mv", "shop", "store"]);
    repository.expect(&[]);
    sandbox.write("new.spx", "module new; @id(\"f\") fn f() -> i64 { 0 }");
    repository.expect(&[]);
    std::fs::remove_file(sandbox.path("shop/src/price.spx")).unwrap();
    repository.edit("shop/semaprax.toml", ", \"src/price.spx\"", "");
    let total = edited(shop::PRICE, "module shop.price;", "");
    repository.edit(
        "shop/src/app.spx",
        "use function @id(\"shop.total\") from shop.price as total;",
        &total,
    );
    repository.expect(&[]);
}

#[test]
fn a_base_in_git_is_found_from_a_subfolder_and_by_a_confined_daemon() {
    let repository = Repository::new();
    repository.edit("shop/src/price.spx", "ensures result >= 0", "");
    repository.commit();
    let daemon = repository.0.serve(&["--root", "."]);
    let diff = |args: &[&str]| {
        let mut client = repository.0.command(semaprax_tests::tools::client());
        client
            .current_dir(repository.0.path("shop/src"))
            .arg("--socket")
            .arg(&daemon.socket);
        Run::of(
            client
                .args(["diff", "--format", "json", "--base-ref"])
                .args(args),
        )
    };
    for path in ["price.spx", ".", "..", "../.."] {
        let comparison = diff(&["HEAD~1", path]).exits(1).json();
        assert_eq!(
            changes(&comparison),
            ["shop.total contract_removed"],
            "{path}"
        );
        assert_eq!(
            comparison["delta"]["removed"],
            json!(["semaprax.obligation.v1:13:postcondition:10:shop.total:8:ensure:0"])
        );
    }
    diff(&["HEAD~1", "app.spx"]).exits(0);
    assert!(
        diff(&["nowhere"])
            .exits(2)
            .stderr
            .contains("no commit `nowhere`")
    );
    assert!(
        diff(&["HEAD", "gone.spx"])
            .exits(2)
            .stderr
            .contains("no source found")
    );
}

#[test]
fn a_source_that_git_tracks_is_checked_and_compared_wherever_it_is() {
    let repository = Repository::empty();
    let sandbox = &repository.0;
    let source =
        |clause| format!("module m; @id(\"f\") fn f(x: u8) -> u8 ensures {clause} {{ x }}");
    sandbox.write("plain.spx", source("result == x"));
    sandbox.write(".gitignore", "built/\n");
    for path in [".hidden/f.spx", "built/f.spx"] {
        sandbox.write(path, source("result > x"));
        sandbox.client(&["check"]).exits(0);
        repository.git(&["add", "--force", path]);
        sandbox.client(&["check"]).exits(1);

        sandbox.write(path, source("result >= x"));
        repository.commit();
        repository.expect(&[]);
        sandbox.write(path, source("true"));
        repository.expect(&["f postcondition_weakened"]);
    }
    sandbox.write(".gitignore", "built/\nplain.*\n");
    repository.expect(&["f contract_removed"]);
}
