//! The README's picture, taken from the running workstation. `just screenshot` remakes it.

use std::fmt::Write;

use crate::support::world::World;

const CELL: (f32, f32) = (8.4, 17.0);
const SIZE: (u16, u16) = (132, 30);
const INK: &str = "#d8dee9";
const PAPER: &str = "#16181d";
const BASIC: [&str; 16] = [
    PAPER, "#e06c75", "#8fc97a", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", INK, //
    "#6b7280", "#ff7b86", "#b1e18b", "#efd07b", "#67cdff", "#e48bff", "#63d4e0", "#ffffff",
];

fn colour(colour: vt100::Color, default: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let (red, green, blue) = match colour {
        vt100::Color::Default => return default.to_owned(),
        vt100::Color::Idx(index @ ..16) => return BASIC[usize::from(index)].to_owned(),
        vt100::Color::Idx(index @ 232..) => (8 + 10 * (index - 232), 8 + 10 * (index - 232), 8 + 10 * (index - 232)),
        vt100::Color::Idx(index) => (level((index - 16) / 36), level((index - 16) / 6 % 6), level((index - 16) % 6)),
        vt100::Color::Rgb(red, green, blue) => (red, green, blue),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn svg(screen: &vt100::Screen) -> String {
    let (width, height) = (f32::from(SIZE.0) * CELL.0 + 24.0, f32::from(SIZE.1) * CELL.1 + 24.0);
    let font = "font-family=\"'DejaVu Sans Mono',Menlo,Consolas,monospace\" font-size=\"13.95\"";
    let mut svg = format!("<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width:.0} {height:.0}\" {font}>\n");
    writeln!(svg, "<rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{PAPER}\"/>").unwrap();
    for row in 0..SIZE.1 {
        let cells: Vec<_> =
            (0..SIZE.0).map(|column| (12.0 + f32::from(column) * CELL.0, screen.cell(row, column).unwrap())).collect();
        let style = |cell: &vt100::Cell| {
            let (ink, paper) = (colour(cell.fgcolor(), INK), colour(cell.bgcolor(), PAPER));
            if cell.inverse() { (paper, ink, cell.bold()) } else { (ink, paper, cell.bold()) }
        };
        let top = 12.0 + f32::from(row) * CELL.1;
        for run in cells.chunk_by(|(_, a), (_, b)| style(a) == style(b)) {
            let (ink, paper, bold) = style(run[0].1);
            if paper != PAPER {
                let (left, width) = (run[0].0, run.len() as f32 * CELL.0);
                writeln!(
                    svg,
                    "<rect x=\"{left:.1}\" y=\"{top}\" width=\"{width:.1}\" height=\"{}\" fill=\"{paper}\"/>",
                    CELL.1
                )
                .unwrap();
            }
            // Each word is placed and sized by itself, so the columns line up in whichever font the reader has.
            for word in run.split(|(_, cell)| cell.contents().trim().is_empty()).filter(|word| !word.is_empty()) {
                let text: String = word.iter().map(|(_, cell)| cell.contents()).collect();
                let (text, weight) =
                    (text.replace('&', "&amp;").replace('<', "&lt;"), if bold { " font-weight=\"bold\"" } else { "" });
                let place = format!(
                    "x=\"{:.1}\" y=\"{}\" textLength=\"{:.1}\"",
                    word[0].0,
                    top + 13.0,
                    word.len() as f32 * CELL.0
                );
                writeln!(svg, "<text {place} fill=\"{ink}\"{weight}>{text}</text>").unwrap();
            }
        }
    }
    svg + "</svg>\n"
}

#[test]
fn the_readmes_picture_is_of_todays_workstation() {
    let world = World::demo();
    let mut tui = world.tui(&["open", "pear"]);
    tui.sees("11 open").rests().resize(SIZE.0, SIZE.1).press("h").sees("enter open");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/screenshot.svg");
    let is_writing = std::env::var_os("LFREVIEW_WRITE_DOCS").is_some();
    tui.until("the picture in assets/ (run `just screenshot`)", |screen| {
        let whole = screen
            .rows(0, SIZE.0)
            .last()
            .is_some_and(|footer| footer.contains("enter open") && footer.contains("q quit"));
        if is_writing && whole {
            std::fs::write(path, svg(screen)).unwrap();
        }
        std::fs::read_to_string(path).is_ok_and(|picture| picture == svg(screen))
    });
}
