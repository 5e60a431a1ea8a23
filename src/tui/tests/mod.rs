//! Drives `update` and `view` on the demo, running each job in place of the runtime.

mod conversation;
mod diffs;
mod forms;
mod images;
mod queue;
mod random;
mod reading;
mod screens;
mod tools;

use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use tempfile::TempDir;

use super::jobs::Job;
use super::keys::{Key, Keymap};
use super::message::{Answer, Effect, JobId, Message};
use super::state::State;
use super::update::{settle, update};
use super::view::{self, Palette, ScreenMap};
use crate::review::queue::{Pulls, Queue};
use crate::review::{Options, Workspace};
use crate::tools::Cancel;
use crate::user::{Config, Dirs, Drafts, Marks};

struct Demo {
    home: TempDir,
    workspace: Workspace,
}

impl Demo {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        crate::actions::demo::build(&home.path().join("demo")).unwrap();
        Self { workspace: Self::workspace(&home, Options::default()), home }
    }

    fn workspace(home: &TempDir, options: Options) -> Workspace {
        Workspace::open(&home.path().join("demo"), Dirs::under(home.path()), options).unwrap()
    }

    /// Commits files on one of the demo's branches.
    fn commit_on(&self, branch: &str, files: &[(&str, &str)]) {
        let root = &self.workspace.checkout.root;
        git(root, &["checkout", "-q", branch]);
        commit(root, files);
        git(root, &["checkout", "-q", "main"]);
    }

    /// Commits files on the default branch of one of the demo's origins.
    fn commit_at_origin(&self, origin: &str, files: &[(&str, &str)]) {
        let clone = tempfile::tempdir().unwrap();
        git(clone.path(), &["clone", "-q", self.workspace.checkout.root.join(origin).to_str().unwrap(), "."]);
        commit(clone.path(), files);
        git(&self.workspace.checkout.root.join(origin), &["fetch", "-qu", clone.path().to_str().unwrap(), "main:main"]);
    }

    /// The workstation before any job has run.
    fn starting(&self) -> Driver<'_> {
        let (queue, marks) =
            (Queue::of_contributions(&self.workspace, Pulls::Remembered).unwrap(), Marks::load(&self.workspace.dirs));
        let mut state = State::new("demo".into(), queue, Keymap::with(&[]).unwrap(), &Config::default(), marks);
        (state.is_demo, state.drafts) = (true, Drafts::load(&self.workspace.dirs));
        let mut driver = Driver {
            workspace: &self.workspace,
            state,
            screen_map: ScreenMap::default(),
            held: Vec::new(),
            size: (80, 24),
        };
        driver.send(Message::Resize { height: 24 });
        driver
    }

    fn open(&self) -> Driver<'_> {
        let mut driver = self.starting();
        driver.work();
        driver
    }
}

fn git(folder: &Path, args: &[&str]) {
    let mut git = Command::new("git");
    git.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    assert!(
        git.args(["-c", "user.name=Test", "-c", "user.email=test@forge.example"])
            .args(args)
            .status()
            .unwrap()
            .success()
    );
}

fn commit(folder: &Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.join(path), text).unwrap();
    }
    git(folder, &["add", "."]);
    git(folder, &["commit", "-qm", "Change"]);
}

struct Driver<'a> {
    workspace: &'a Workspace,
    state: State,
    screen_map: ScreenMap,
    /// Effects that would reach outside the demo, and so are not run.
    held: Vec<(JobId, Effect)>,
    size: (u16, u16),
}

impl Driver<'_> {
    fn send(&mut self, message: Message) {
        update(&mut self.state, message);
        settle(&mut self.state);
    }

    fn answer(&mut self, job_id: JobId, answer: Answer) {
        self.send(Message::Answer(job_id, Box::new(answer)));
    }

    fn run(&mut self, job_id: JobId, effect: Effect) -> Vec<Message> {
        use Effect::{Browse, CancelInstall, Copy, EditDraft, Install, Launch, Quit, Suspend};
        if matches!(
            effect,
            Install { .. } | CancelInstall | Launch(..) | EditDraft { .. } | Browse(_) | Copy(_) | Suspend | Quit
        ) {
            self.held.push((job_id, effect));
            return Vec::new();
        }
        let answers = Mutex::new(Vec::new());
        let send = |answer| answers.lock().unwrap().push(Message::Answer(job_id, Box::new(answer)));
        Job { workspace: self.workspace, cancel: &Cancel::default(), send: &send }.run(effect);
        answers.into_inner().unwrap()
    }

    /// Runs jobs until there are none.
    fn work(&mut self) -> &mut Self {
        while let effects = self.state.take_effects()
            && !effects.is_empty()
        {
            for (job_id, effect) in effects {
                self.run(job_id, effect).into_iter().for_each(|answer| self.send(answer));
            }
        }
        self
    }

    /// Keys by name, separated by spaces.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.split(' ') {
            self.send(Message::Key(Key::parse(key).unwrap()));
            self.work().frame();
        }
        self
    }

    fn type_in(&mut self, text: &str) -> &mut Self {
        self.send(Message::Paste(text.to_owned()));
        self.press("enter")
    }

    /// Puts the queue's cursor on a plugin.
    fn at(&mut self, id: &str) -> &mut Self {
        let list = &mut self.state.list;
        list.move_to(list.shown.iter().position(|&index| list.rows[index].key.subject.id == id).unwrap());
        self.send(Message::Tick);
        self.work()
    }

    fn sized(&mut self, width: u16, height: u16) -> &mut Self {
        self.size = (width, height);
        self.send(Message::Resize { height });
        self
    }

    fn frame(&mut self) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        terminal
            .draw(|frame| view::draw(frame, &self.state, &Palette::dark(), &mut self.screen_map))
            .unwrap()
            .buffer
            .clone()
    }

    fn screen(&mut self) -> String {
        let frame = self.frame();
        let line = |row: ratatui::layout::Rect| {
            row.positions().map(|at| frame[at].symbol()).collect::<String>().trim_end().to_owned()
        };
        frame.area.rows().map(line).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in:\n{screen}");
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "{text:?} in:\n{screen}");
        self
    }

    /// The line of the review that the cursor is on.
    fn cursor_line(&mut self) -> String {
        self.screen().lines().find(|line| line.contains("┃▌")).unwrap().to_owned()
    }
}
