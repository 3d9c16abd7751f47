//! What response headers say.

use std::ops::Range;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;

use crate::model::Sha256;

pub(super) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

pub(super) fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    text(headers, name)?.parse().ok()
}

pub(super) fn date(headers: &HeaderMap, name: &str) -> Option<Timestamp> {
    jiff::fmt::rfc2822::DateTimeParser::new()
        .parse_timestamp(text(headers, name)?)
        .ok()
}

/// The range of a 206, and the size of the whole file.
pub(super) fn content_range(headers: &HeaderMap) -> Option<(Range<u64>, u64)> {
    let (range, size) = text(headers, "content-range")?
        .strip_prefix("bytes ")?
        .split_once('/')?;
    let (first, last) = range.split_once('-')?;
    Some((
        first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?,
        size.parse().ok()?,
    ))
}

/// The hash and size that the Hub puts on its redirect to a large file. Small files have a git id
/// there, of the same length perhaps, and no size.
pub(super) fn linked_file(headers: &HeaderMap) -> Option<(Sha256, u64)> {
    let hash = text(headers, "x-linked-etag")?
        .trim_start_matches("W/")
        .trim_matches('"');
    Some((hash.parse().ok()?, number(headers, "x-linked-size")?))
}

/// The target of `Link: <...>; rel="next"`. A cursor may hold commas and semicolons.
pub(super) fn next_page(headers: &HeaderMap) -> Option<&str> {
    let values = headers
        .get_all("link")
        .into_iter()
        .filter_map(|value| value.to_str().ok());
    let mut links = values
        .flat_map(|value| value.split('<'))
        .filter_map(|link| link.split_once('>'));
    let is_next = |parameter: &str| {
        let relations = parameter.trim().strip_prefix("rel=");
        relations.is_some_and(|relations| {
            relations
                .split(['"', ' '])
                .any(|relation| relation == "next")
        })
    };
    links
        .find(|(_, parameters)| parameters.split([';', ',']).any(is_next))
        .map(|(target, _)| target)
}

/// How long a host that refused a request wants to be left alone, if that is why it refused.
pub(super) fn wait(status: u16, headers: &HeaderMap, message: &str) -> Option<Duration> {
    let seconds = match status {
        403 | 429 => hub_wait(headers)
            .or_else(|| retry_after(headers))
            .or_else(|| github_wait(status, headers, message)),
        503 => retry_after(headers),
        _ => None,
    };
    Some(Duration::from_secs(seconds?.min(u32::MAX.into())))
}

/// `Retry-After` holds seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<u64> {
    match date(headers, "retry-after") {
        Some(time) => Some(seconds_until(time.as_second(), headers)),
        None => number(headers, "retry-after"),
    }
}

/// `RateLimit: "api";r=0;t=55` means that no request remains for 55 seconds.
fn hub_wait(headers: &HeaderMap) -> Option<u64> {
    let mut limits = text(headers, "ratelimit")?.split(',');
    let used_up = limits.find(|limit| limit.split(';').any(|part| part.trim() == "r=0"))?;
    let mut parts = used_up.split(';');
    let seconds = parts.find_map(|part| part.trim().strip_prefix("t="))?;
    Some(seconds.parse::<u64>().ok()?.saturating_add(1))
}

fn github_wait(status: u16, headers: &HeaderMap, message: &str) -> Option<u64> {
    /// What GitHub's documentation asks for when no header gives a time.
    const SECONDARY_LIMIT_WAIT: u64 = 60;
    let remaining = number(headers, "x-ratelimit-remaining");
    if remaining == Some(0)
        && let Some(Ok(reset)) = text(headers, "x-ratelimit-reset").map(str::parse)
    {
        return Some(seconds_until(reset, headers) + 1);
    }
    if message.contains("secondary rate limit") || (status == 429 && remaining.is_some()) {
        return Some(SECONDARY_LIMIT_WAIT);
    }
    None
}

/// By the host's own clock, since this machine's may be wrong.
fn seconds_until(epoch_second: i64, headers: &HeaderMap) -> u64 {
    let now = date(headers, "date").unwrap_or_else(Timestamp::now);
    u64::try_from(epoch_second.saturating_sub(now.as_second())).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(lines: &'static str) -> HeaderMap {
        let pairs = lines.lines().map(|line| line.split_once(": ").unwrap());
        pairs
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect()
    }

    #[test]
    fn each_service_says_how_long_to_wait_in_its_own_way() {
        let seconds = |status, lines, message| {
            wait(status, &headers(lines), message).map(|wait| wait.as_secs())
        };
        let spent =
            "date: Thu, 01 Jan 1970 00:01:40 GMT\nx-ratelimit-remaining: 0\nx-ratelimit-reset: 130";
        assert_eq!(seconds(403, spent, ""), Some(31));
        assert_eq!(seconds(404, spent, ""), None);
        assert_eq!(
            seconds(
                403,
                "retry-after: 7\nx-ratelimit-remaining: 0\nx-ratelimit-reset: 9999999999",
                ""
            ),
            Some(7)
        );
        assert_eq!(
            seconds(
                403,
                "x-ratelimit-remaining: 9",
                "You have exceeded a secondary rate limit"
            ),
            Some(60)
        );
        assert_eq!(
            seconds(403, "x-ratelimit-remaining: 9", "Resource not accessible"),
            None
        );
        assert_eq!(seconds(429, "ratelimit: \"api\";r=0;t=55", ""), Some(56));
        assert_eq!(
            seconds(403, "ratelimit: \"resolvers\";r=2999;t=55", ""),
            None
        );
        let dated =
            "date: Thu, 01 Jan 1970 00:01:40 GMT\nretry-after: Thu, 01 Jan 1970 00:01:45 GMT";
        assert_eq!(seconds(503, dated, ""), Some(5));
    }

    #[test]
    fn the_next_page_is_found_among_other_links() {
        let links =
            headers("link: <https://x/?p=1>; rel=\"prev\", <https://x/?c=a,b;c>; rel=\"next\"");
        assert_eq!(next_page(&links), Some("https://x/?c=a,b;c"));
        assert_eq!(
            next_page(&headers("link: <https://x/next>; rel=\"last\"")),
            None
        );
    }
}
