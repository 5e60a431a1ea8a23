//! Images with layers of a real image's kind: many small files and a few large ones, which gzip takes to about 40%.

use std::sync::LazyLock;

use fastrand::Rng;

use crate::measure::{at_a_time, cores};
use crate::support::layer::Layer;

const MIB: usize = 1 << 20;
const FILES_IN_A_PACKAGE: usize = 40;

/// Every file is a slice of one of these. Each is far longer than gzip looks back.
static PROGRAM: LazyLock<Vec<u8>> = LazyLock::new(|| made_of_words(|rng| rng.u8(..).saturating_sub(48)));
static SOURCE: LazyLock<Vec<u8>> = LazyLock::new(|| made_of_words(|rng| rng.choice(*b"etaoinshrdlu_(); \n").unwrap()));

fn made_of_words(letter: fn(&mut Rng) -> u8) -> Vec<u8> {
    let rng = &mut Rng::with_seed(1);
    let words: Vec<Vec<u8>> = (0..2048).map(|_| (0..rng.usize(2..12)).map(|_| letter(rng)).collect()).collect();
    let mut bytes = Vec::new();
    while bytes.len() < 8 * MIB {
        let commonest = rng.usize(1..=words.len());
        bytes.extend(&words[rng.usize(..commonest)]);
    }
    bytes
}

/// One in twenty is a program. The mean is about 33 KiB, so a gibibyte is some 32,000 files.
fn any_file(rng: &mut Rng) -> (u32, &'static [u8]) {
    let (mode, pool, length) = match rng.u8(..20) {
        0 => (0o755, &PROGRAM, rng.usize(..MIB)),
        _ => (0o644, &SOURCE, rng.usize(..16 << 10)),
    };
    (mode, &pool[rng.usize(..7 * MIB)..][..length])
}

/// The layers of a distribution, each of `mib` once expanded. Every revision upgrades a third of its packages.
pub fn base_layers(count: usize, mib: usize, revision: u64) -> Vec<Vec<u8>> {
    at_a_time(cores(), &Vec::from_iter(0..count as u64), |number| {
        let (mut layer, mut bytes) = (Layer::default().dated(revision), 0);
        for package in (number << 16).. {
            let version = if package % 3 == 0 { revision } else { 0 };
            let (name, rng) = (format!("package-{package}"), &mut Rng::with_seed(package << 8 | version));
            let mut owned = String::new();
            for file in 0..FILES_IN_A_PACKAGE {
                let (path, (mode, content)) = (format!("usr/lib/{name}/modules/part-{file}"), any_file(rng));
                layer = layer.file_with_mode(&path, mode, content);
                owned += &format!("{:032x}  {path}\n", rng.u128(..));
                bytes += content.len();
            }
            let record = format!("var/lib/dpkg/status.d/{name}");
            layer = layer.file(&format!("{record}.md5sums"), owned);
            layer = layer.file(&record, format!("Package: {name}\nVersion: 1.{version}\n"));
            if bytes >= mib * MIB {
                break;
            }
        }
        layer.gzip()
    })
}

/// An application. Every revision rewrites a tenth of its files, and adds one, so the base must be read.
pub fn application_layer(mib: usize, revision: u64) -> Vec<u8> {
    let mut layer = Layer::default().dated(revision);
    for file in 0..mib as u64 * 32 {
        let version = if file % 10 == 0 { revision } else { 0 };
        let (mode, content) = any_file(&mut Rng::with_seed(file << 8 | version));
        layer = layer.file_with_mode(&format!("app/{}/part-{file}", file / 50), mode, content);
    }
    layer.file(&format!("app/release-{revision}"), "").gzip()
}
