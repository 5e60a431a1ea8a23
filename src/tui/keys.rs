//! The one table of keys. The help, the footer and the manual are all made from it.

use std::collections::HashMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::error::{Error, Result};
use crate::user::Binding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Group {
    Moving,
    Reading,
    Queue,
    Deciding,
    Other,
    /// These keys count only there, so they may mean something else outside.
    #[strum(to_string = "In a dialog")]
    Dialog,
}

macro_rules! actions {
    ($($group:ident { $($action:ident [$($key:literal),+] $help:literal,)+ })+) => {
        /// Named in the configuration in snake case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
        #[strum(serialize_all = "snake_case")]
        pub enum Action { $($($action,)+)+ }

        /// Each action with its group, its default keys and what it does.
        pub static TABLE: &[(Group, Action, &[&str], &str)] = &[$($((Group::$group, Action::$action, &[$($key),+], $help),)+)+];
    };
}

actions! {
    Moving {
        Down ["j", "down"] "Down",
        Up ["k", "up"] "Up",
        PageDown ["ctrl-d", "pagedown"] "Down a page",
        PageUp ["ctrl-u", "pageup"] "Up a page",
        Top ["g", "home"] "To the start",
        Bottom ["G", "end"] "To the end",
        Left ["h", "left"] "Scroll left",
        Right ["l", "right"] "Scroll right",
        Open ["enter"] "Open a review, go to a line, show hidden lines, or review a commit of the log",
        Back ["esc"] "Clear the search, or go back to the queue",
    }
    Reading {
        Summary ["1"] "Summary",
        Manifest ["2"] "Manifest",
        Recordings ["3"] "Recordings",
        Files ["4"] "Other files",
        Checks ["5"] "Checks",
        Log ["6"] "The origin's log",
        Image ["7"] "What each new image changes",
        Conversation ["8"] "The pull request's conversation",
        NextTab ["tab"] "Next tab",
        PreviousTab ["backtab"] "Previous tab",
        Next ["n"] "Next change, the worst first, and on through the files; or next match",
        Previous ["N"] "Previous change or match",
        NextFile ["]"] "Next file",
        PreviousFile ["["] "Previous file",
        MarkRead ["space"] "Mark the file read and go to the next unread; in the queue, select",
        Search ["/"] "Search; in the queue, filter",
        Raw ["r"] "A recording as text, or value by value",
        SideBySide ["v"] "Side by side, or unified",
        Wrap ["w"] "Wrap long lines, or not",
        Expand ["e"] "The whole file, or only its changes",
        HideFormatting ["i"] "Hide or show differences of layout and comments",
        ImageFiles ["F"] "Compare the files inside the images; again, cancel that or unfold its result",
        Copy ["y"] "Copy the line; in the queue, the revision",
        Links ["L"] "Open or copy the pull request, the origin or the upstream project",
        Difftastic ["d"] "Show this file in difftastic",
        Explore ["x"] "Explore this recording in jnv",
    }
    Queue {
        Sort ["o"] "Order by arrival, risk or name",
        Skip ["s"] "Skip this revision until its origin moves again",
        Snooze ["z"] "Put this row aside for a time, or until it changes; or bring it back",
        ShowSkipped ["S"] "Show or hide what is skipped or snoozed",
        SelectRoutine ["*"] "Select every routine pull request, and every routine origin that moved",
        OpenPlugin ["O"] "Open any listed plugin by its id",
        Refresh ["ctrl-r", "f5"] "Ask the forge and every origin again",
    }
    Deciding {
        Accept ["a"] "Accept the contribution, or all that are selected; or call off a merge that is waiting",
        Approve ["V"] "Approve without merging",
        Bump ["b"] "Write the branch for this revision, or for all that are selected",
        RequestChanges ["c"] "Ask for changes, with the errors and your notes",
        Note ["m"] "Make a note on the line, change or finding under the cursor",
        Reply ["C"] "Reply, or comment",
        Dismiss ["U"] "Dismiss another person's request for changes, with a reason",
        Close ["X"] "Close the pull request, with a reason",
        Add ["A"] "Review a new plugin by its origin",
        NewPin ["P"] "Pin a new plugin in the bundle",
        Remove ["D"] "Write the branch that removes this entry or pin",
        MoveTarget ["t"] "Move the target: the lemonfiber that judges the catalogue",
        Release ["R"] "Preview the next release",
    }
    Other {
        InstallJudge ["I"] "Install the pinned judge, or cancel that",
        Tools ["T"] "Tools",
        Help ["?"] "This help: the keys, the signs and the words",
        Suspend ["ctrl-z"] "Suspend",
        Quit ["q", "ctrl-c"] "Quit",
    }
    Dialog {
        Confirm ["y", "enter"] "Confirm; in Tools, enable, install or cancel",
        Publish ["p"] "Write the branch, push it and open its pull request",
        Edit ["e"] "Edit the comment or the approval in $EDITOR",
        EditTitle ["t"] "Edit the title of the merge",
        WhenChecksPass ["w"] "Merge when every check has passed",
        AddNote ["m"] "Add a note to the review",
        SendAsComment ["C"] "Send the review without asking for changes",
        Discard ["D"] "Delete the draft",
        CopyLink ["c"] "Copy the link",
        Disable ["d"] "Disable the tool",
        Repair ["r"] "Repair the tool",
        Cancel ["esc", "n", "q"] "Close the dialog",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub KeyCode, pub KeyModifiers);

impl Key {
    /// Such as `j`, `G`, `ctrl-d`, `pagedown` or `f5`.
    pub fn parse(text: &str) -> Option<Self> {
        let lower = text.to_ascii_lowercase();
        for (prefix, modifier) in [("ctrl", KeyModifiers::CONTROL), ("alt", KeyModifiers::ALT)] {
            if let Some(rest) = lower.strip_prefix(prefix).and_then(|rest| rest.strip_prefix(['-', '+'])) {
                return Self::parse(rest).map(|Self(code, modifiers)| Self(code, modifiers | modifier));
            }
        }
        let code = match lower.as_str() {
            _ if text.chars().count() == 1 => KeyCode::Char(text.chars().next()?),
            "space" => KeyCode::Char(' '),
            "enter" => KeyCode::Enter,
            "esc" => KeyCode::Esc,
            "tab" => KeyCode::Tab,
            "backtab" => KeyCode::BackTab,
            "backspace" => KeyCode::Backspace,
            "delete" => KeyCode::Delete,
            "up" => KeyCode::Up,
            "down" => KeyCode::Down,
            "left" => KeyCode::Left,
            "right" => KeyCode::Right,
            "home" => KeyCode::Home,
            "end" => KeyCode::End,
            "pageup" => KeyCode::PageUp,
            "pagedown" => KeyCode::PageDown,
            other => KeyCode::F(other.strip_prefix('f')?.parse().ok().filter(|number| (1..=24).contains(number))?),
        };
        Some(Self(code, KeyModifiers::NONE))
    }
}

impl From<KeyEvent> for Key {
    /// Shift is already in the character.
    fn from(event: KeyEvent) -> Self {
        Self(event.code, event.modifiers & (KeyModifiers::CONTROL | KeyModifiers::ALT))
    }
}

/// Which action each key stands for, and the other way round.
#[derive(Clone, Debug)]
pub struct Keymap {
    /// By whether a dialog is open.
    actions: HashMap<(bool, Key), Action>,
    labels: HashMap<Action, Vec<String>>,
}

impl Keymap {
    /// The defaults, with the user's bindings in their place. A key that the user binds leaves its default action.
    pub fn with(bindings: &[Binding]) -> Result<Self> {
        let mut keymap = Self { actions: HashMap::new(), labels: HashMap::new() };
        for Binding { action, keys, line } in bindings {
            let Some((group, action, ..)) = TABLE.iter().find(|(_, known, ..)| action.parse() == Ok(*known)) else {
                let error = Error::refused(format!("{line}: there is no action `{action}`"));
                return Err(error.hint("docs/reviewing.md lists the actions."));
            };
            keymap.labels.insert(*action, keys.clone());
            for label in keys {
                let Some(key) = Key::parse(label) else {
                    let error = Error::refused(format!("{line}: `{label}` is not a key"));
                    return Err(error.hint(r#"Write one like "j", "G", "ctrl-d", "space" or "f5"."#));
                };
                let holder = keymap.claim(*group, key, *action);
                if holder != *action {
                    let error = Error::refused(format!("{line}: `{label}` is bound to both {holder} and {action}"));
                    return Err(error.hint("Give one of them another key."));
                }
            }
        }
        for &(group, action, keys, _) in TABLE {
            if !keymap.labels.contains_key(&action) {
                let mut labels: Vec<String> = keys.iter().map(ToString::to_string).collect();
                labels.retain(|label| Key::parse(label).is_some_and(|key| keymap.claim(group, key, action) == action));
                keymap.labels.insert(action, labels);
            }
        }
        Ok(keymap)
    }

    /// Gives the key to the action if it is free, and returns the action that has it.
    fn claim(&mut self, group: Group, key: Key, action: Action) -> Action {
        *self.actions.entry((group == Group::Dialog, key)).or_insert(action)
    }

    /// In a dialog its own keys come first.
    pub fn action(&self, key: Key, in_dialog: bool) -> Option<Action> {
        self.actions.get(&(in_dialog, key)).or_else(|| self.actions.get(&(false, key))).copied()
    }

    pub fn labels(&self, action: Action) -> &[String] {
        self.labels.get(&action).map_or(&[], Vec::as_slice)
    }

    pub fn label(&self, action: Action) -> &str {
        self.labels(action).first().map_or("(no key)", String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bound(action: &str, keys: &[&str]) -> Binding {
        Binding { action: action.into(), keys: keys.iter().map(ToString::to_string).collect(), line: 7 }
    }

    #[test]
    fn no_default_key_is_lost_to_another_action() {
        let keymap = Keymap::with(&[]).unwrap();
        for (_, action, keys, _) in TABLE {
            assert_eq!(keymap.labels(*action), *keys, "{action}");
        }
    }

    #[test]
    fn a_rebound_key_leaves_its_old_action() {
        let keymap = Keymap::with(&[bound("accept", &["j", "Ctrl+A"])]).unwrap();
        let action = |label| keymap.action(Key::parse(label).unwrap(), false);
        assert_eq!([action("j"), action("ctrl-a"), action("a")], [Some(Action::Accept), Some(Action::Accept), None]);
        assert_eq!(keymap.labels(Action::Down), ["down"]);
    }

    #[test]
    fn a_bad_binding_is_named_with_its_line() {
        let error = |bindings: &[Binding]| Keymap::with(bindings).unwrap_err().message;
        assert_eq!(error(&[bound("acept", &["a"])]), "7: there is no action `acept`");
        assert_eq!(error(&[bound("accept", &["super"])]), "7: `super` is not a key");
        assert_eq!(error(&[bound("accept", &["z"]), bound("quit", &["z"])]), "7: `z` is bound to both accept and quit");
    }
}
