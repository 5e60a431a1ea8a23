use std::sync::Arc;

use proptest::prelude::*;

use super::*;

fn diff(old: impl Into<Bytes>, new: impl Into<Bytes>) -> Arc<TextDiff> {
    Arc::new(TextDiff::new(old.into(), new.into()))
}

/// A unified view, as a patch would print it.
fn drawn(view: &View) -> Vec<String> {
    let draw = |item| match item {
        Item::Gap(gap) => format!("… {}", gap.lines),
        Item::Row(Row { kind: RowKind::Same, new: Some(line), .. }) => format!(" {}", view.diff().text(&line)),
        Item::Row(Row { old, new, .. }) => {
            let (sign, line) = old.map(|line| ('-', line)).or(new.map(|line| ('+', line))).unwrap();
            format!("{sign}{}{}", view.diff().text(&line), line.ending.mark().unwrap_or(""))
        }
    };
    view.items(0).map(draw).collect()
}

/// One side's file, from the rows alone.
fn rebuilt(view: &View, side: Side) -> Vec<u8> {
    let lines = view.items(0).filter_map(|item| match item {
        Item::Row(row) => {
            if side == Side::Old {
                row.old
            } else {
                row.new
            }
        }
        Item::Gap(_) => None,
    });
    let mut file = Vec::new();
    for (line, number) in lines.zip(1..) {
        assert_eq!((line.side, line.number), (side, number));
        file.extend(view.diff().bytes(&line).iter().chain(line.ending.as_str().as_bytes()));
    }
    file
}

fn numbered(count: usize, changed: impl Fn(usize) -> bool) -> String {
    (1..=count).map(|n| format!("{n}{}\n", if changed(n) { "!" } else { "" })).collect()
}

#[test]
fn endings_and_stray_bytes_are_visible_differences() {
    let view = diff(&b"a\nb\ncaf\xe9\nd\n"[..], &b"a\r\nb\ncaf\xe8\nd"[..]).view(Layout::Unified, 3);
    assert_eq!(drawn(&view), ["-a", r"+a\r", " b", r"-caf\xe9", "-d", r"+caf\xe8", r"+d \ no newline at end of file"]);
}

#[test]
fn a_binary_file_is_named_and_has_no_rows() {
    let binary = diff("a\n", "\0\x01\x02");
    assert_eq!(binary.binary_notice().unwrap(), "Binary file, changed, 3 bytes (was 2)");
    assert!(binary.view(Layout::Unified, 3).is_empty());
    assert_eq!(diff("a", "b").binary_notice(), None);
}

#[test]
fn gaps_open_towards_the_changes_and_around_a_line_sought() {
    let mut view = diff(numbered(30, |_| false), numbered(30, |n| n == 10 || n == 20)).view(Layout::Unified, 1);
    assert_eq!(drawn(&view).join(","), "… 8, 9,-10,+10!, 11,… 7, 19,-20,+20!, 21,… 9");
    assert_eq!([view.first_change(), view.next_change(2), view.next_change(7)], [Some(2), Some(7), None]);
    assert_eq!([view.previous_change(99), view.previous_change(7), view.previous_change(2)], [Some(7), Some(2), None]);

    for gap in [10, 5, 0] {
        view.expand(gap, 2);
    }
    assert_eq!(drawn(&view).join(","), "… 6, 7, 8, 9,-10,+10!, 11, 12, 13,… 3, 17, 18, 19,-20,+20!, 21, 22, 23,… 7");
    for (side, number, row) in
        [(Side::New, 20, "+20!"), (Side::Old, 20, "-20"), (Side::Old, 18, " 18"), (Side::New, 29, " 29")]
    {
        let index = view.reveal(side, number).unwrap();
        assert_eq!(drawn(&view)[index], row);
    }
    assert_eq!(view.reveal(Side::New, 31), None);
}

#[test]
fn side_by_side_pairs_a_line_with_its_replacement() {
    let diff = diff("keep\nport = 80 # web\n", "keep\nport = 8080 # web\nmore\n");
    let rows = |layout| {
        diff.view(layout, 3)
            .items(0)
            .filter_map(|item| if let Item::Row(row) = item { Some(row) } else { None })
            .collect::<Vec<_>>()
    };
    let paired = rows(Layout::SideBySide);
    assert_eq!(
        paired.iter().map(|row| row.kind).collect::<Vec<_>>(),
        [RowKind::Same, RowKind::Replaced, RowKind::Added]
    );
    for row in [&paired[1], &rows(Layout::Unified)[1], &rows(Layout::Unified)[2]] {
        let (old, new) = row.pair().unwrap();
        let Emphasis { old, new } = emphasis(&diff.text(old), &diff.text(new));
        assert_eq!((old.first(), new.first()), (Some(&(7..9)), Some(&(7..11))));
    }
    assert_eq!(paired[2].pair(), None);
}

#[test]
fn emphasis_marks_whole_words() {
    let (old, new) = (r#"tag = "1.4.0", bind = "loopback""#, r#"tag = "1.5.2", bind = "lan""#);
    let found = emphasis(old, new);
    assert_eq!(found.old.into_iter().map(|range| &old[range]).collect::<Vec<_>>(), ["4.0", "loopback"]);
    assert_eq!(found.new.into_iter().map(|range| &new[range]).collect::<Vec<_>>(), ["5.2", "lan"]);
}

#[test]
fn the_last_value_of_a_huge_line_is_found() {
    let line = |last| format!("[{}{last}]", "1234,".repeat(1 << 20));
    let (old, new) = (line("71"), line("72"));
    assert_eq!(first_difference(old.as_bytes(), new.as_bytes()), Some(old.len() - 2));
    assert_eq!(&new[emphasis(&old, &new).new[0].clone()], "72");
}

#[test]
fn a_long_file_gets_its_shortest_diff_and_its_opening_agrees() {
    let records = |changed: usize| -> Bytes {
        let size = |n: usize| if n % 10 == 7 { changed } else { 0 };
        (0..20_000)
            .map(|n| format!("{{\n\"id\": {n},\n\"size\": {},\n\"ok\": true\n}},\n", size(n)))
            .collect::<String>()
            .into()
    };
    let (old, new) = (records(0), records(1));
    let (whole, opening) = (diff(old.clone(), new.clone()), Arc::new(TextDiff::opening(old, new)));
    assert_eq!(whole.counts(), (2000, 2000));
    assert!(whole.is_whole() && !opening.is_whole());
    let screen = |diff: &Arc<TextDiff>| diff.view(Layout::Unified, 3).items(0).take(100).collect::<Vec<_>>();
    assert_eq!((screen(&opening).len(), screen(&opening)), (100, screen(&whole)));
}

#[test]
fn an_opening_does_not_take_its_own_cut_for_a_change() {
    let old = numbered(5000, |_| false);
    let opening = TextDiff::opening(old.clone().into(), format!("new\n{old}").into());
    assert_eq!(opening.counts(), (1, 0));
}

#[test]
fn the_end_of_a_very_long_diff_is_reachable() {
    let view = diff("", numbered(70_000, |_| false)).view(Layout::Unified, 3);
    let Some(Item::Row(last)) = view.get(view.len() - 1) else { panic!("no last row") };
    assert_eq!(last.new.unwrap().number, 70_000);
}

#[test]
fn long_files_without_anchors_or_in_reverse_still_rebuild() {
    let noise = |seed: usize| (0..3000).map(|n| format!("{}\n", (n * n + seed * n) % 7 % 3)).collect::<String>();
    let reversed = (1..=3000).rev().map(|n| format!("{n}\n")).collect::<String>();
    for (old, new) in [(noise(1), noise(2)), (numbered(3000, |_| false), reversed)] {
        let view = diff(old.clone(), new.clone()).view(Layout::Unified, usize::MAX);
        assert_eq!((rebuilt(&view, Side::Old), rebuilt(&view, Side::New)), (old.into_bytes(), new.into_bytes()));
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn rows_rebuild_both_files(old in "[ab\r\n\n]{0,80}", new in "[ab\r\n\n]{0,80}", context in 0usize..3, paired: bool) {
        let diff = diff(old.clone(), new.clone());
        let mut view = diff.view(if paired { Layout::SideBySide } else { Layout::Unified }, context);
        prop_assert_eq!(view.first_change().is_some(), old != new);
        while let Some(gap) = (0..view.len()).find(|&index| matches!(view.get(index), Some(Item::Gap(_)))) {
            view.expand(gap, 1);
        }
        prop_assert_eq!(rebuilt(&view, Side::Old), old.as_bytes());
        prop_assert_eq!(rebuilt(&view, Side::New), new.as_bytes());
        for item in view.items(0) {
            if let Item::Row(Row { kind: RowKind::Same, old: Some(old), new: Some(new), .. }) = item {
                prop_assert_eq!((diff.bytes(&old), old.ending), (diff.bytes(&new), new.ending));
            }
        }
    }

    #[test]
    fn what_is_not_emphasised_is_in_both_lines(old in "[aé日èĩ .]{0,12}", new in "[aé日èĩ .]{0,12}") {
        let found = emphasis(&old, &new);
        prop_assert_eq!(found == Emphasis::default(), old == new);
        for (line, ranges, other) in [(&old, &found.old, &new), (&new, &found.new, &old)] {
            let mut rest = line.clone();
            ranges.iter().rev().for_each(|range| rest.replace_range(range.clone(), ""));
            let mut other = other.chars();
            prop_assert!(rest.chars().all(|c| other.any(|found| found == c)));
        }
    }
}
