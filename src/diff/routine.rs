//! The allow-list of changes that need no reader. `docs/effects.md` is generated from it.

use super::effect::Effect;

/// Declares each row with its effect, what it covers, and why that cannot hurt an operator.
macro_rules! allow_list {
    ($($name:ident: $effect:ident, what: $what:literal, why: $why:literal;)*) => {
        /// A row of the allow-list. A change that names none needs a reader, whatever its effect.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
        #[strum(serialize_all = "kebab-case")]
        pub enum Routine {
            $(#[doc = $what] $name,)*
        }

        impl Routine {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The only effect that a change under this row can have.
            pub fn effect(self) -> Effect {
                match self {
                    $(Self::$name => Effect::$effect,)*
                }
            }

            pub fn what(self) -> &'static str {
                match self {
                    $(Self::$name => $what,)*
                }
            }

            /// Why such a change cannot hurt an operator.
            pub fn why(self) -> &'static str {
                match self {
                    $(Self::$name => $why,)*
                }
            }
        }
    };
}

allow_list! {
    NewImage: Code,
        what: "A new digest of the same image, whose tag stays or rises within its major version, on its registry's evidence",
        why: "It comes from the same source and signer, and is started as before on every platform. Nobody has read the image.";
    ImageContents: Code,
        what: "A new image's SBOM gains, loses or upgrades packages, or its base has another tag",
        why: "Every build does this. It describes the new digest, which is judged on its own line.";
    RecordedAnswer: Code,
        what: "A recording's answer changes, but for a conformance recording's request or status",
        why: "A recording is evidence, and never runs. The checks say whether each assertion still holds on it.";

    PrivilegeGivenUp: Narrows,
        what: "A privilege is given up, where no recipe, variable or tunnel of the plugin relies on it",
        why: "The service can do less, and keeps every safeguard that it had.";
    StricterAssertion: Narrows,
        what: "An assertion or health check that only reads is new or stricter, or loses an excuse",
        why: "It changes nothing on the operator's machine, and can only find more faults.";
    MaskedInput: Narrows,
        what: "An input becomes `secret`",
        why: "The same value goes to the same places, and is shown in fewer.";

    Layout: Neutral,
        what: "Comments, layout, order, older spellings, and defaults that are written out",
        why: "lemonfiber reads the same values as before.";
    Label: Neutral,
        what: "A name, description, estimate or dashboard label that gains no link or command",
        why: "It is only shown. It tells the operator to do nothing, and no approval rests on it.";
    VersionLabel: Neutral,
        what: "The plugin's version does not fall; a tag or release label rises within its major version",
        why: "The digest decides what runs, and the next image is still compared with an honest label.";
    ImageClaim: Neutral,
        what: "A new image names another commit, or a variable carries its version, build date or checksum",
        why: "It only says which build this is, and does not contradict the tag.";
    ImageSigned: Neutral,
        what: "A new image has the old one's verified signer, its first signer, or a further attestation",
        why: "Nobody who vouched for the old image has stopped, and nobody has taken their place.";
    ExpectedVersion: Neutral,
        what: "An expected version changes exactly as the tag of the new image does",
        why: "The assertion is as strict as before, about the image that now runs.";
    SameAssertion: Neutral,
        what: "An assertion has another name, recording or time limit, and asks and expects the same",
        why: "The service gets the same request, and a failure counts as before.";
    RecordingFile: Neutral,
        what: "A recording is added, moved, reformatted or no longer used, or differs outside its answer",
        why: "A recording is evidence, and never runs. A change to an assertion has its own line.";
    ProvedOn: Neutral,
        what: "The plugin's `targets.toml` names another valid lemonfiber",
        why: "It is never installed, and the catalogue's own target judges the plugin.";
    OutsideThePlugin: Neutral,
        what: "Other files of the origin that are no input of an image; a commit that changes no file",
        why: "They are never copied to an operator's machine.";
    CatalogueLabel: Neutral,
        what: "An entry's note, comments or spelling; a pin's `release` or `last_release`",
        why: "The origin and the revision decide what is installed.";
}
