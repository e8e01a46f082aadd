//! Edits take effect, and the states that a save passes through do not.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::thread::sleep;
use std::time::Duration;

use portico_api::Object;
use portico_manifest::{Manifests, Reload, Watcher};
use tempfile::TempDir;

use crate::{GUARD, codes, names, read, route, write};

/// Longer than a loss takes to be believed.
const A_WHILE: Duration = Duration::from_millis(600);

fn shop(host: &str) -> String {
    route("shop", host) + GUARD
}

fn folder_with(text: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let file = write(folder.path(), "app/app.yaml", text);
    (folder, file)
}

/// Such as `+shop -guard`.
fn summary(reload: Reload) -> String {
    let put = reload.put.iter().map(|object| format!("+{}", object.id().name.name));
    put.chain(reload.removed.iter().map(|id| format!("-{}", id.name.name))).collect::<Vec<_>>().join(" ")
}

fn save(manifests: &mut Manifests, file: &Path, text: &str) -> String {
    fs::write(file, text).expect("the file is writable");
    summary(manifests.reload())
}

/// Reloads only when told to, as `portico run` does.
struct Follower {
    manifests: Manifests,
    calls: Receiver<()>,
    _watcher: Watcher,
}

impl Follower {
    fn of(path: &Path) -> Self {
        let (call, calls) = mpsc::channel();
        let watcher = Watcher::new(&[path.to_owned()], move || _ = call.send(())).expect("it can be watched");
        let mut manifests = read(path);
        manifests.follow(&watcher);
        Self { manifests, calls, _watcher: watcher }
    }

    fn next_change(&mut self) -> String {
        loop {
            self.calls.recv_timeout(Duration::from_secs(30)).expect("the watcher calls");
            let change = summary(self.manifests.reload());
            if !change.is_empty() {
                return change;
            }
        }
    }
}

#[test]
fn an_edit_puts_only_what_it_changed_and_at_once() {
    let (_folder, file) = folder_with(&shop("a.example"));
    let mut manifests = read(&file);
    assert_eq!(save(&mut manifests, &file, &shop("b.example")), "+shop");
    assert_eq!(save(&mut manifests, &file, &format!("# A comment.\n{}", shop("b.example"))), "");
    let guard = manifests.objects().last().unwrap().id();
    let moved = portico_api::Diagnostic::error("test", "", "").at(guard, portico_api::FieldPath::new("spec"));
    assert_eq!(manifests.locate(&moved).unwrap().line, 15);
}

#[test]
fn no_state_of_a_save_in_progress_is_served() {
    let whole = shop("a.example");
    let (_folder, file) = folder_with(&whole);
    let mut manifests = read(&file);
    for length in 0..whole.len() {
        assert_eq!(save(&mut manifests, &file, &whole[..length]), "", "{}", &whole[..length]);
        assert!(!manifests.hides_guard());
        assert_eq!(save(&mut manifests, &file, &whole), "");
    }
    fs::remove_file(&file).unwrap();
    assert_eq!(summary(manifests.reload()), "");
    assert_eq!(save(&mut manifests, &file, &shop("b.example")), "+shop");
}

#[test]
fn a_file_that_stays_broken_keeps_its_objects() {
    let whole = shop("a.example");
    let cut_at = |words| whole[..whole.find(words).unwrap()].to_owned();
    let broken = [
        (shop("b.example").replace("first()", "\"first()"), "invalid-syntax"),
        ("stray words\n".to_owned(), "not-a-manifest"),
        (cut_at("spec:"), "missing-field"),
        (cut_at("ample"), "half-written"),
    ];
    let mut saves = broken.map(|(text, code)| {
        let (folder, file) = folder_with(&whole);
        let mut manifests = read(folder.path());
        assert_eq!(save(&mut manifests, &file, &text), "");
        (folder, file, manifests, code)
    });
    sleep(A_WHILE);
    for (_, file, manifests, code) in &mut saves {
        assert_eq!((summary(manifests.reload()), codes(manifests)), (String::new(), vec![*code]));
        assert_eq!(
            (save(manifests, file, &shop("c.example")), codes(manifests)),
            ("+shop".to_owned(), vec![])
        );
    }
}

#[test]
fn a_refused_object_keeps_its_last_good_version_while_others_change() {
    let (_folder, file) = folder_with(&shop("a.example"));
    let mut manifests = read(&file);
    for host in ["b.example", "c.example"] {
        assert_eq!(save(&mut manifests, &file, &shop(host).replace("lua", "lau")), "+shop");
        assert_eq!((names(&manifests), codes(&manifests)), (vec!["shop", "guard"], vec!["unknown-field"]));
    }
}

#[test]
fn a_refused_guard_closes_a_target_that_its_last_good_version_lacks() {
    let (_folder, file) = folder_with(&shop("a.example"));
    let mut manifests = read(&file);
    let guard = GUARD.replace("name: shop", "name: blog").replace("lua", "lau");
    assert_eq!(save(&mut manifests, &file, &(route("shop", "a.example") + &guard)), "+guard");
    let Some(Object::Policy(guard)) = manifests.objects().last() else { panic!("the guard is gone") };
    let targets: Vec<_> = guard.spec.targets.references().map(|(_, target)| &target.name).collect();
    assert_eq!(targets, ["blog"]);
}

#[test]
fn an_old_mistake_does_not_stop_edits_beside_it() {
    let with_mistake = |host| format!("a: \"open\n{}", shop(host));
    let (_folder, file) = folder_with(&with_mistake("a.example"));
    assert_eq!(save(&mut read(&file), &file, &with_mistake("b.example")), "+shop");
}

#[test]
fn a_new_guard_that_does_not_parse_is_hidden() {
    let (_folder, file) = folder_with(&route("shop", "a.example"));
    let mut manifests = read(&file);
    save(&mut manifests, &file, &shop("a.example").replace("first()", "\"first()"));
    assert!(manifests.hides_guard());
    assert_eq!(save(&mut manifests, &file, &shop("a.example")), "+guard");
    assert!(!manifests.hides_guard());
}

#[test]
fn real_removals_take_effect() {
    let (folder, file) = folder_with(&(route("other", "a.example") + &shop("a.example")));
    let last = write(folder.path(), "last.yaml", route("last", "a.example"));
    let mut follower = Follower::of(folder.path());
    fs::write(&file, shop("a.example")).unwrap();
    assert_eq!(follower.next_change(), "-other");
    fs::write(&file, "").unwrap();
    assert_eq!(follower.next_change(), "-shop -guard");
    fs::remove_file(last).unwrap();
    assert_eq!(follower.next_change(), "-last");
}

#[test]
fn a_route_does_not_outlive_its_guard() {
    let (folder, file) = folder_with(&route("shop", "a.example"));
    let guard = write(folder.path(), "guard.yaml", GUARD);
    let mut follower = Follower::of(folder.path());
    fs::remove_file(file).unwrap();
    fs::write(guard, GUARD.replace("shop", "other")).unwrap();
    assert_eq!(follower.next_change(), "+guard -shop");
}

#[test]
fn renames_and_new_folders_are_followed() {
    let (folder, file) = folder_with(&shop("a.example"));
    let app = folder.path().join("app");
    let mut follower = Follower::of(&app);
    fs::rename(write(&app, ".app.yaml.tmp", shop("b.example")), &file).unwrap();
    assert_eq!(follower.next_change(), "+shop");
    for host in ["a.example", "b.example"] {
        write(&app, "new/deep/new.yaml", route("new", host));
        assert_eq!(follower.next_change(), "+new");
    }
    write(folder.path(), "next/app.yaml", shop("c.example"));
    write(folder.path(), "next/new/deep/new.yaml", route("new", "b.example"));
    fs::rename(&app, folder.path().join("old")).unwrap();
    fs::rename(folder.path().join("next"), &app).unwrap();
    assert_eq!(follower.next_change(), "+shop");
    fs::rename(&file, app.join("moved.yaml")).unwrap();
    write(&app, "new/deep/new.yaml", route("new", "c.example"));
    assert_eq!((follower.next_change(), codes(&follower.manifests)), ("+new".to_owned(), vec![]));
}

#[test]
fn a_mounted_config_map_is_followed_as_a_folder_and_as_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let mount = |version: &str| {
        write(root, &format!("..{version}/app.yaml"), shop(version));
        symlink(format!("..{version}"), root.join("..data_tmp")).unwrap();
        fs::rename(root.join("..data_tmp"), root.join("..data")).unwrap();
    };
    mount("v1");
    symlink("..data/app.yaml", root.join("app.yaml")).unwrap();
    let mut followers = [Follower::of(root), Follower::of(&root.join("app.yaml"))];
    for version in ["v2", "v3"] {
        mount(version);
        followers.iter_mut().for_each(|follower| assert_eq!(follower.next_change(), "+shop"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_is_left_alone_until_its_writer_closes_it() {
    let (folder, file) = folder_with(&shop("a.example"));
    let mut follower = Follower::of(folder.path());
    let mut slow = fs::File::create(&file).unwrap();
    slow.write_all(route("shop", "b.example").as_bytes()).unwrap();
    for host in ["a.example", "b.example"] {
        write(folder.path(), "other.yaml", route("other", host));
        assert_eq!(follower.next_change(), "+other");
        sleep(A_WHILE);
    }
    slow.write_all(GUARD.as_bytes()).unwrap();
    drop(slow);
    assert_eq!(follower.next_change(), "+shop");
}
