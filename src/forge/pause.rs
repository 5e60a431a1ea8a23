//! How long the forge has asked to be left alone.

use jiff::{SignedDuration, Timestamp};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::{Deserialize, Serialize};

/// No limit lasts this long, so a header that asks for more is wrong.
const LONGEST_SECONDS: i64 = 24 * 60 * 60;

/// One account's standing with the rate limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    /// No request may be sent before this.
    pub until: Timestamp,
    /// How many requests in a row were turned away.
    strikes: u32,
}

/// Both kinds of limit answer 403 or 429. A 403 with no sign of one is about permissions.
pub fn is_rate_limit(status: StatusCode, headers: &HeaderMap, message: &str) -> bool {
    let has_sign = headers.contains_key("retry-after") || is_spent(headers) || message.contains("rate limit");
    status == StatusCode::TOO_MANY_REQUESTS || (status == StatusCode::FORBIDDEN && has_sign)
}

impl Pause {
    /// The pause after an answer. One that spends the last request starts a pause though it succeeded.
    pub fn after(self, turned_away: bool, headers: &HeaderMap, now: Timestamp) -> Self {
        let reset = if is_spent(headers) { number(headers, "x-ratelimit-reset") } else { None };
        // The clock is cut to whole seconds, which rounds this wait up.
        let to_reset = reset.map(|reset| reset.saturating_sub(now.as_second())).filter(|seconds| *seconds > 0);
        let seconds = if turned_away {
            number(headers, "retry-after").max(to_reset).or(Some(60 << self.strikes.min(6)))
        } else {
            to_reset
        };
        seconds.map_or_else(Self::default, |seconds| Self {
            until: now + SignedDuration::from_secs(seconds.clamp(0, LONGEST_SECONDS)),
            strikes: if turned_away { self.strikes.saturating_add(1) } else { 0 },
        })
    }
}

fn is_spent(headers: &HeaderMap) -> bool {
    number(headers, "x-ratelimit-remaining") == Some(0)
}

fn number(headers: &HeaderMap, name: &str) -> Option<i64> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Timestamp = Timestamp::constant(1_000_000, 0);

    fn wait(turned_away: bool, headers: &[(&str, &str)]) -> i64 {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Pause::default().after(turned_away, &headers, NOW).until.duration_since(NOW).as_secs().max(0)
    }

    #[test]
    fn the_headers_say_how_long() {
        let reset = ("x-ratelimit-reset", "1000900");
        let (spent, unspent) = (("x-ratelimit-remaining", "0"), ("x-ratelimit-remaining", "7"));
        assert_eq!(wait(true, &[spent, reset]), 900);
        assert_eq!(wait(true, &[unspent, reset, ("retry-after", "30")]), 30);
        assert_eq!(wait(true, &[spent, reset, ("retry-after", "30")]), 900);
        assert_eq!(wait(true, &[unspent, reset]), 60);
        assert_eq!(wait(false, &[spent, reset]), 900);
        assert_eq!(wait(false, &[unspent, reset]), 0);
    }

    #[test]
    fn senseless_headers_give_a_sensible_wait() {
        assert_eq!(wait(true, &[("retry-after", "9223372036854775807")]), LONGEST_SECONDS);
        assert_eq!(wait(true, &[("retry-after", "soon")]), 60);
        assert_eq!(wait(true, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "5")]), 60);
    }

    #[test]
    fn without_headers_the_wait_doubles_until_a_request_succeeds() {
        let mut pause = Pause::default();
        for seconds in [60, 120, 240] {
            pause = pause.after(true, &HeaderMap::new(), NOW);
            assert_eq!(pause.until.duration_since(NOW).as_secs(), seconds);
        }
        assert_eq!(pause.after(false, &HeaderMap::new(), NOW), Pause::default());
    }
}
