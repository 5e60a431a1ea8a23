//! Colours for dark and light terminals, and weights alone for those that want none.

use ratatui::style::{Color, Style};

use crate::report::marks::Tone;
use crate::user::Theme;

/// Wherever a background is set the foreground is too, so a wrong guess at the theme stays legible.
#[derive(Clone, Debug)]
pub struct Palette {
    pub accent: Style,
    pub quiet: Style,
    pub cursor: Style,
    pub added: Style,
    pub added_word: Style,
    pub removed: Style,
    pub removed_word: Style,
    /// The escape that stands for a hidden character.
    pub hidden: Style,
    pub found: Style,
    pub key: Style,
    pub string: Style,
    pub literal: Style,
    good: Style,
    caution: Style,
    danger: Style,
    doubt: Style,
}

impl Palette {
    pub fn from_env(theme: Theme) -> Self {
        // Terminals that set this end it with the number of their background colour.
        let says_light = std::env::var("COLORFGBG").is_ok_and(|it| matches!(it.rsplit(';').next(), Some("7" | "15")));
        let true_colour = std::env::var("COLORTERM").is_ok_and(|depth| depth == "truecolor" || depth == "24bit");
        match theme {
            _ if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) => Self::plain(),
            Theme::Light => Self::light(),
            Theme::Auto if says_light => Self::light(),
            Theme::Auto | Theme::Dark if true_colour => Self::dark().softened(),
            Theme::Auto | Theme::Dark => Self::dark(),
        }
    }

    /// The 256 colours have no dark green or red that is quiet enough to read a long diff on.
    fn softened(self) -> Self {
        Self {
            added: self.added.bg(Color::Rgb(18, 54, 32)),
            added_word: self.added_word.bg(Color::Rgb(30, 110, 58)),
            removed: self.removed.bg(Color::Rgb(66, 24, 28)),
            removed_word: self.removed_word.bg(Color::Rgb(146, 44, 48)),
            ..self
        }
    }

    pub fn dark() -> Self {
        let [fg, on] = [|colour| Style::new().fg(colour), |colour| Style::new().fg(Color::Indexed(254)).bg(colour)];
        Self {
            accent: fg(Color::Cyan),
            quiet: fg(Color::Indexed(245)),
            cursor: on(Color::Indexed(237)),
            added: on(Color::Indexed(22)),
            added_word: Style::new().bg(Color::Indexed(28)).fg(Color::Indexed(231)).bold(),
            removed: on(Color::Indexed(52)),
            removed_word: Style::new().bg(Color::Indexed(124)).fg(Color::Indexed(231)).bold(),
            hidden: Style::new().fg(Color::Indexed(231)).bg(Color::Indexed(127)).bold(),
            found: Style::new().fg(Color::Indexed(16)).bg(Color::Indexed(220)),
            key: fg(Color::Indexed(74)),
            string: fg(Color::Indexed(179)),
            literal: fg(Color::Indexed(176)),
            good: fg(Color::Green),
            caution: fg(Color::Yellow),
            danger: fg(Color::LightRed),
            doubt: fg(Color::LightMagenta),
        }
    }

    fn light() -> Self {
        let [fg, on] = [
            |index| Style::new().fg(Color::Indexed(index)),
            |index| Style::new().fg(Color::Indexed(16)).bg(Color::Indexed(index)),
        ];
        Self {
            accent: fg(25),
            quiet: fg(242),
            cursor: on(254),
            added: on(194),
            added_word: on(114).bold(),
            removed: on(224),
            removed_word: on(210).bold(),
            key: fg(25),
            string: fg(94),
            literal: fg(90),
            good: fg(28),
            caution: fg(130),
            danger: fg(160),
            doubt: fg(127),
            ..Self::dark()
        }
    }

    fn plain() -> Self {
        let none = Style::new();
        Self {
            accent: none.bold(),
            quiet: none.dim(),
            cursor: none.bold(),
            added: none,
            added_word: none.reversed(),
            removed: none,
            removed_word: none.reversed(),
            hidden: none.reversed().bold(),
            found: none.underlined().bold(),
            key: none,
            string: none,
            literal: none,
            good: none,
            caution: none.bold(),
            danger: none.bold(),
            doubt: none.bold(),
        }
    }

    pub fn tone(&self, tone: Tone) -> Style {
        match tone {
            Tone::Plain => Style::new(),
            Tone::Quiet => self.quiet,
            Tone::Good => self.good,
            Tone::Caution => self.caution,
            Tone::Danger => self.danger,
            Tone::Doubt => self.doubt,
            Tone::Notice => self.accent,
        }
    }
}
