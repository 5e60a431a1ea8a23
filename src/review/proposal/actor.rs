//! Who may move a pin: a person, or the release train.

use super::{ChangeKind, Listed, Subject, SubjectKind};
use crate::catalogue::PluginId;
use crate::catalogue::bundle::Pin;
use crate::checks::bundle::release_for;
use crate::finding::Finding;
use crate::plugin::Manifest;
use crate::review::Snapshot;

crate::rules! {
    TRAIN_PIN = Error in Bundle, "train-pin",
        why: "A plugin whose images are released is tagged and pinned with each lemonfiber release, so that the two always match.",
        fix: "Leave it to the release train, which passes --train.";
    NOT_THE_TRAINS = Error in Bundle, "not-the-trains",
        why: "The train's changes get less reading than a person's, so it moves only the pins that are its own.",
        fix: "Make this change by a reviewed pull request, without --train.";
}

/// Who is moving pins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Actor {
    #[default]
    Person,
    ReleaseTrain,
}

impl Actor {
    pub fn by_train(train: bool) -> Self {
        if train { Self::ReleaseTrain } else { Self::Person }
    }

    /// Why this change is not this actor's to make.
    pub(super) fn fault(self, subject: &Subject, before: &Snapshot, after: &Snapshot) -> Option<Finding> {
        let [old, new] = [&subject.old, &subject.new].map(|side| side.as_ref().and_then(Listed::pin));
        if self == Self::ReleaseTrain
            && (subject.key.kind == SubjectKind::Entry || subject.change == ChangeKind::Remove)
        {
            let message =
                format!("the train only moves pins, and this is a change of another kind to `{}`", subject.key.id);
            return Some(NOT_THE_TRAINS.found(message).in_file(subject.key.file()?));
        }
        let (old, new) = (old?, new?);
        let moved = (&old.origin, old.revision, &old.release) != (&new.origin, new.revision, &new.release);
        let becomes_the_trains = after.moves_by_train(&old.id);
        let fault = match (self, before.moves_by_train(&old.id)) {
            (Self::Person, _) if moved && only_the_train_moves(before, &old.id, becomes_the_trains) => {
                moves_with_the_train(&old.id)
            }
            (Self::ReleaseTrain, _) if old.origin.identity() != new.origin.identity() => NOT_THE_TRAINS
                .found(format!("`{}` is pinned from {}, and the train cannot change that", old.id, old.origin)),
            (Self::ReleaseTrain, false) if !becomes_the_trains => {
                let builds = after.bundled_manifest(&old.id).is_some_and(Manifest::builds_an_image);
                let why = if builds { "builds its images from commits" } else { "builds no image" };
                NOT_THE_TRAINS.found(format!("`{}` {why}, so its pin is not the train's", old.id))
            }
            (Self::ReleaseTrain, _) => wrong_release(new, after.bundled_manifest(&new.id)?)?,
            _ => return None,
        };
        Some(after.bundle.mark(&old.id, "revision", fault))
    }
}

/// A person may give a plugin its first built image, since that needs reading. From then on, releases are the train's.
pub(super) fn only_the_train_moves(before: &Snapshot, id: &PluginId, becomes_the_trains: bool) -> bool {
    let builds_an_image = before.bundled_manifest(id).is_some_and(Manifest::builds_an_image);
    before.moves_by_train(id) || (builds_an_image && becomes_the_trains)
}

/// The train sets `release` from the images' tag, so a move that says otherwise is not one that it would make.
fn wrong_release(pin: &Pin, manifest: &Manifest) -> Option<Finding> {
    let why = match release_for(manifest) {
        Ok(Some(release)) if pin.release.is_none() => {
            format!("its images are of release {release}, which the pin leaves out")
        }
        Ok(_) => return None,
        Err(error) => error.message,
    };
    Some(
        NOT_THE_TRAINS
            .found(format!("the train would not pin `{}` so: {why}", pin.id))
            .fix("Write the pin with `lfreview pin --train`."),
    )
}

pub(super) fn moves_with_the_train(id: &PluginId) -> Finding {
    TRAIN_PIN.found(format!("`{id}` builds an image for a release, so its pin moves with the release train"))
}
