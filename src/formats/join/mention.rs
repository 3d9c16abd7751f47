//! From a wheel's name, path or URL as a document spells it to a listing.

use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use crate::formats::collector::{Mention, MentionKind};
use crate::formats::reference;
use crate::model::{Link, Listing, Sha256};
use crate::python::WheelName;
use crate::report::{Code, Origin, Report};

/// Why a mention gives no listing.
struct Refusal {
    code: Code,
    origin: Origin,
    message: String,
    /// False for a word in prose, such as `package.whl`, that was never meant as a file.
    is_worth_reporting: bool,
}

/// Reports the mentions that give no listing. Relative links are resolved against `base`.
pub(super) fn into_listings(
    mentions: Vec<Mention>,
    base: Option<&Link>,
    report: &mut Report,
) -> Vec<Listing> {
    let outcomes: Vec<_> = mentions
        .into_par_iter()
        .map(|mention| into_listing(mention, base))
        .collect();
    // Collecting reuses the memory of `outcomes`, which a loop that pushes would not.
    let listings = outcomes.into_iter().filter_map(|outcome| match outcome {
        Ok(listing) => Some(listing),
        Err(refusal) => {
            if refusal.is_worth_reporting {
                report.push(refusal.code, &refusal.origin, refusal.message);
            }
            None
        }
    });
    listings.collect()
}

fn into_listing(mention: Mention, base: Option<&Link>) -> Result<Listing, Refusal> {
    let link = link_of(&mention, base)?;
    let spelled = match &link {
        Some(link) => link.file_name(),
        None => reference::decoded_file_name(&mention.reference),
    };
    let name: WheelName = spelled.parse().map_err(|reason| {
        let message = format!("`{spelled}` is not a valid wheel name: {reason}");
        refuse(&mention, Code::InvalidName, message)
    })?;
    let mut listing = Listing::new(mention.context, name, link);
    if let Some(declared) = mention.declared {
        listing.file = *declared;
    }
    if let Some(sha256) = hash_in_fragment(&mention.reference) {
        listing.file.sha256 = Some(sha256);
    }
    if listing.link.is_none() {
        listing.folder = relative_folder(&mention.reference);
    }
    Ok(listing)
}

/// None for a name or a path that has nothing to be resolved against.
fn link_of(mention: &Mention, base: Option<&Link>) -> Result<Option<Link>, Refusal> {
    let reference = &*mention.reference;
    let link = if reference::has_scheme(reference::without_suffix(reference)) {
        reference.parse()
    } else if reference.starts_with("//") {
        format!("https:{reference}").parse()
    } else if let (Some(base), MentionKind::Listed) = (base, mention.kind) {
        base.join(reference)
    } else {
        return Ok(None);
    };
    link.map(Some).map_err(|reason| {
        let name = reference::file_name(reference);
        let message = format!("the link to {name} cannot be published: {reason}");
        refuse(mention, Code::InvalidUrl, message)
    })
}

fn refuse(mention: &Mention, code: Code, message: String) -> Refusal {
    let path = reference::without_suffix(&mention.reference);
    let looks_like_download = reference::is_url(path) && reference::file_name(path).contains('-');
    Refusal {
        code,
        origin: mention.context.origin.clone(),
        message,
        is_worth_reporting: mention.kind == MentionKind::Listed || looks_like_download,
    }
}

fn hash_in_fragment(reference: &str) -> Option<Sha256> {
    let (_, fragment) = reference.split_once('#')?;
    let pair = fragment
        .split('&')
        .find(|pair| pair.starts_with("sha256="))?;
    pair.parse().ok()
}

/// The folders of a relative path, with `/` between them.
pub(super) fn relative_folder(reference: &str) -> Option<Box<str>> {
    let (folder, _) = reference::without_suffix(reference).rsplit_once(['/', '\\'])?;
    let folder = percent_decode_str(folder)
        .decode_utf8_lossy()
        .replace('\\', "/");
    match folder.trim_start_matches("./") {
        "" | "." => None,
        folder => Some(folder.into()),
    }
}
