//! For a terminal.

use std::fmt::Write as _;

use anstyle::{AnsiColor, Style};

use super::inert;
use crate::error::Error;
use crate::report::marks::{Mark, Tone};
use crate::report::{Line, Page};

pub fn render(page: &Page) -> String {
    let mut text = String::new();
    for section in &page.sections {
        write_line(&mut text, "", &section.heading, Style::new().bold());
        for line in &section.lines {
            write_line(&mut text, "  ", line, Style::new());
        }
        for group in &section.groups {
            let title = Style::new().underline();
            let _ = writeln!(text, "  {} {title}{}{title:#}", Mark::PLAIN.sign, inert(&group.title));
            for line in &group.lines {
                write_line(&mut text, "    ", line, Style::new());
            }
        }
        for line in &section.patch {
            let style = style(match line.as_bytes().first() {
                Some(b'+') => Tone::Good,
                Some(b'-') => Tone::Danger,
                Some(b'@') => Tone::Notice,
                _ => Tone::Plain,
            });
            let _ = writeln!(text, "  │{style}{}{style:#}", inert(line));
        }
        if !section.is_bare() {
            text.push('\n');
        }
    }
    if let Some(conclusion) = &page.conclusion {
        if !text.is_empty() && !text.ends_with("\n\n") {
            text.push('\n');
        }
        write_line(&mut text, "", conclusion, Style::new().bold());
    }
    text
}

/// For standard error, in every format.
pub fn error_text(error: &Error) -> String {
    let (label, hint_label) = (style(Tone::Danger).bold(), style(Tone::Notice).bold());
    let hint = error.hint.as_ref().map(|hint| format!("{hint_label}hint:{hint_label:#} {}\n", inert(hint)));
    format!("{label}error:{label:#} {}\n{}", inert(&error.message), hint.unwrap_or_default())
}

fn write_line(text: &mut String, indent: &str, line: &Line, emphasis: Style) {
    let (mark, quiet) = (style(line.mark.tone), style(Tone::Quiet));
    let _ = write!(text, "{indent}{mark}{}{mark:#} {emphasis}{}{emphasis:#}", line.mark.sign, inert(&line.text));
    if let Some(aside) = &line.aside {
        let _ = write!(text, "  {quiet}({}){quiet:#}", inert(aside));
    }
    text.push('\n');
    if let Some(quote) = &line.quote {
        let _ = writeln!(text, "{indent}  {quiet}{} │{quiet:#} {}", quote.line, inert(&quote.text));
        if let Some(link) = &quote.link {
            let _ = writeln!(text, "{indent}  {quiet}{}{quiet:#}", inert(link.as_str()));
        }
    }
    if let Some(remedy) = &line.remedy {
        let _ = writeln!(text, "{indent}  {quiet}→ {}{quiet:#}", inert(remedy));
    }
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Quiet => Style::new().dimmed(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Caution => AnsiColor::Yellow.on_default(),
        Tone::Danger => AnsiColor::Red.on_default(),
        Tone::Doubt => AnsiColor::Magenta.on_default(),
        Tone::Notice => AnsiColor::Cyan.on_default(),
    }
}
