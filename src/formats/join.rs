//! From all that a document mentions to one listing for each file, and one for each empty cell.

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::finds::{Finds, Mark, Mention, Standing};
use super::location::Location;
use super::{Document, reference};
use crate::model::{Catalog, Gap, Link, Listing, Status, UrlTemplate};
use crate::python::{ProjectName, Version, WheelName};
use crate::report::{Code, Origin, Report};

/// A diagnostic, on its way out of a parallel loop.
type Refusal = (Code, Origin, String);

/// A library as a catalog's own word for it stands for it: with its version, if it has only one.
type Library = (ProjectName, Option<String>);

pub(super) fn join(finds: Finds<'_>, text: &str) -> Catalog {
    let Finds {
        document,
        report,
        base,
        mut mentions,
        marks,
        ..
    } = finds;
    let aliases = if marks.is_empty() {
        FxHashMap::default()
    } else {
        aliases(&mentions)
    };
    let passing = mentions
        .extract_if(.., |mention| mention.standing == Standing::Passing)
        .collect_vec();
    // Bare names lie beside a document on the web only when no template says where they are.
    let base = base
        .filter(|_| document.wheel_url.is_none() && Location::all_in(text, &[], &[]).is_empty());
    let mut wheels = resolve_all(mentions, base.as_ref(), report);
    let mut passing = resolve_all(passing, base.as_ref(), report);
    if !wheels.is_empty() && !passing.is_empty() {
        let names: FxHashSet<_> = wheels
            .iter()
            .chain(passing.iter().filter(|listing| listing.link.is_some()))
            .map(|listing| listing.name.to_string())
            .collect();
        for example in passing
            .extract_if(.., |listing| listing.link.is_none())
            .filter(|listing| !names.contains(listing.name.as_str()))
        {
            report.push(
                Code::MentionOnly,
                &example.context.origin,
                format!("{} is named only in passing, and is left out", example.name),
            );
        }
    }
    let listed = wheels.len();
    wheels.append(&mut passing);
    locate(&mut wheels, listed, document, text, report);
    let gaps = gaps(marks, &wheels, &aliases, report);
    let mut catalog = Catalog {
        wheels,
        gaps,
        kernels: Vec::new(),
    };
    catalog.join_same_files(report);
    catalog
}

fn resolve_all(mentions: Vec<Mention>, base: Option<&Link>, report: &mut Report) -> Vec<Listing> {
    let resolved: Vec<_> = mentions
        .into_par_iter()
        .map(|mention| resolve(mention, base))
        .collect();
    let keep = |resolved: Result<Listing, Option<Box<Refusal>>>| {
        resolved
            .map_err(|refusal| refusal.map(|refusal| report.push(refusal.0, &refusal.1, refusal.2)))
            .ok()
    };
    resolved.into_iter().filter_map(keep).collect()
}

/// An `Err` without a reason is a word such as `package.whl`, which was never meant as a file.
fn resolve(mention: Mention, base: Option<&Link>) -> Result<Listing, Option<Box<Refusal>>> {
    let Mention {
        reference,
        context,
        standing,
        declared,
        ..
    } = mention;
    let path = reference::without_suffix(&reference);
    let (folder, spelled) = path
        .rsplit_once(['/', '\\'])
        .map_or((None, path), |(folder, name)| (Some(folder), name));
    let refuse = |code, message| {
        let is_meant =
            standing == Standing::Listed || reference::is_url(path) && spelled.contains('-');
        is_meant.then(|| Box::new((code, context.origin.clone(), message)))
    };
    let link = match base {
        _ if reference::has_scheme(path) => Some(reference.parse::<Link>()),
        _ if path.starts_with("//") => Some(format!("https:{reference}").parse()),
        Some(base) if standing == Standing::Listed => Some(base.join(&reference)),
        _ => None,
    };
    let link = link.transpose().map_err(|reason| {
        refuse(
            Code::InvalidUrl,
            format!("the link to {spelled} cannot be published: {reason}"),
        )
    })?;
    let spelled = link.as_ref().map_or_else(
        || percent_decode_str(spelled).decode_utf8_lossy(),
        Link::file_name,
    );
    let name: WheelName = spelled.parse().map_err(|reason| {
        refuse(
            Code::InvalidName,
            format!("`{spelled}` is not a valid wheel name: {reason}"),
        )
    })?;
    let mut file = declared.map(|declared| *declared).unwrap_or_default();
    let in_fragment = reference.split_once('#').and_then(|(_, fragment)| {
        fragment
            .split('&')
            .find(|pair| pair.starts_with("sha256="))?
            .parse()
            .ok()
    });
    file.sha256 = in_fragment.or(file.sha256);
    let folder = folder.filter(|_| link.is_none()).map(|folder| {
        percent_decode_str(folder)
            .decode_utf8_lossy()
            .replace('\\', "/")
    });
    let folder = folder
        .as_deref()
        .map(|folder| folder.trim_start_matches("./"))
        .filter(|folder| !matches!(*folder, "" | "."));
    Ok(Listing {
        folder: folder.map(Into::into),
        file,
        ..Listing::new(context, name, link)
    })
}

/// Gives bare names their URL. The listings from `first_example` on were mentioned in passing.
fn locate(
    wheels: &mut [Listing],
    first_example: usize,
    document: &Document<'_>,
    text: &str,
    report: &mut Report,
) {
    let expand = |template: &UrlTemplate, listing: &Listing| {
        template.expand(
            &listing.name,
            listing.folder.as_deref(),
            listing.context.tag.as_deref(),
        )
    };
    if let Some(template) = document.wheel_url {
        wheels
            .par_iter_mut()
            .filter(|listing| listing.link.is_none())
            .for_each(|listing| listing.link = expand(template, listing));
        return;
    }
    let unlocated = wheels
        .iter()
        .filter(|listing| listing.link.is_none())
        .collect_vec();
    if unlocated.is_empty() {
        return;
    }
    let locations = Location::all_in(
        text,
        &wheels[first_example..].iter().collect_vec(),
        &unlocated,
    );
    if let [first, second, ..] = &locations[..] {
        let message = format!(
            "its file names could be at {} or at {}, so neither is assumed",
            first.template, second.template
        );
        report.push(Code::NoUrl, &document.origin, message);
    }
    let located = wheels
        .iter()
        .filter_map(|listing| Some((listing.name.to_string(), listing.link.clone()?)))
        .unique()
        .into_group_map();
    let repeats = unlocated
        .iter()
        .map(|listing| (listing.name.to_string(), &listing.context.tag))
        .unique()
        .map(|(name, _)| name)
        .counts();
    wheels
        .par_iter_mut()
        .filter(|listing| listing.link.is_none())
        .for_each(|listing| {
            listing.link = match (
                &locations[..],
                located.get(listing.name.as_str()).map(Vec::as_slice),
            ) {
                // The document gives this very file's URL elsewhere.
                (_, Some([own])) if repeats[listing.name.as_str()] == 1 => Some(own.clone()),
                ([location], _) if location.holds(listing) => expand(&location.template, listing),
                _ => None,
            };
        });
}

fn aliases(mentions: &[Mention]) -> FxHashMap<String, Library> {
    let mut aliases = FxHashMap::<String, Library>::default();
    for mention in mentions.iter().filter(|mention| mention.library.is_some()) {
        let spelled = reference::without_suffix(&mention.reference)
            .rsplit('/')
            .next()
            .unwrap_or_default();
        let (Some(alias), Ok(name)) = (
            &mention.library,
            percent_decode_str(spelled)
                .decode_utf8_lossy()
                .parse::<WheelName>(),
        ) else {
            continue;
        };
        // `flash_attn_283` stands for a version; plain `flash_attn` does not.
        let version = Some(name.public_version().to_owned())
            .filter(|_| alias.parse().ok().as_ref() != Some(&name.project));
        let known = aliases
            .entry(alias.as_str().to_lowercase())
            .or_insert((name.project, version.clone()));
        known.1 = known
            .1
            .take()
            .filter(|known| Some(known) == version.as_ref());
    }
    aliases
}

fn gaps(
    marks: Vec<Mark>,
    wheels: &[Listing],
    aliases: &FxHashMap<String, Library>,
    report: &mut Report,
) -> Vec<Gap> {
    if marks.is_empty() {
        return Vec::new();
    }
    let squeezed = |project: &ProjectName| project.as_str().replace('-', "");
    let projects: FxHashMap<_, _> = wheels
        .iter()
        .map(|listing| &listing.name.project)
        .dedup()
        .map(|project| (squeezed(project), project))
        .collect();
    let only_project = projects
        .values()
        .exactly_one()
        .ok()
        .map(|project| (ProjectName::clone(project), None));
    let built: FxHashSet<_> = wheels
        .iter()
        .flat_map(|listing| {
            let (project, tag) = (&listing.name.project, listing.context.tag.as_deref());
            [
                (project, tag, None),
                (project, tag, Some(listing.name.public_version())),
            ]
        })
        .collect();
    let mut gaps = Vec::new();
    for Mark {
        context,
        status,
        library,
    } in marks
    {
        // Ticks in a table of features, say, are about no build.
        if context.tag.is_none()
            && !context
                .row
                .as_ref()
                .is_some_and(|row| row.names_a_build() || row.python.one().is_some())
        {
            continue;
        }
        let known = library.as_ref().map_or_else(
            || only_project.clone(),
            |text| {
                aliases
                    .get(&text.to_lowercase())
                    .cloned()
                    .or_else(|| parse_library(text))
            },
        );
        let Some((project, version)) = known else {
            match library {
                Some(text) => report.push(
                    Code::BadRow,
                    &context.origin,
                    format!("`{text}` is not a library's name"),
                ),
                None if status == Status::Built && wheels.is_empty() => report.push(
                    Code::BuiltWithoutFile,
                    &context.origin,
                    "this cell is marked as built, and names no file",
                ),
                None => {}
            }
            continue;
        };
        let project = projects
            .get(&squeezed(&project))
            .map_or(project, |listed| ProjectName::clone(listed));
        let has_file = |tag| built.contains(&(&project, tag, version.as_deref()));
        if status != Status::Built {
            gaps.push(Gap::new(context, status, project, version));
        } else if !has_file(context.tag.as_deref()) && !has_file(None) {
            let cell = [
                Some(project.as_str()),
                version.as_deref(),
                context.tag.as_deref(),
            ]
            .into_iter()
            .flatten()
            .join(" ");
            report.push(
                Code::BuiltWithoutFile,
                &context.origin,
                format!("{cell} is marked as built, and no file is listed for it"),
            );
        }
    }
    // A matrix and its CSV appendix give each cell twice.
    let cell_of = |gap: &Gap| {
        gap.context.tag.clone().map_or_else(
            || format!("{:?}", (&gap.context.row, &gap.context.heading)),
            |tag| format!("{tag}{:?}", gap.context.row),
        )
    };
    gaps.into_iter()
        .unique_by(|gap| {
            (
                gap.project.clone(),
                gap.version.clone(),
                gap.status,
                cell_of(gap),
            )
        })
        .collect()
}

/// `flash_attn 2.8.3`, `Flash Attention` or `xformers==0.0.30`.
fn parse_library(text: &str) -> Option<Library> {
    let text = text.replace("==", " ").replace(['(', ')'], " ");
    let versioned = text
        .trim()
        .rsplit_once(' ')
        .filter(|(_, version)| version.contains('.') && version.parse::<Version>().is_ok());
    let (name, version) = versioned.map_or((&*text, None), |(name, version)| {
        (name, Some(version.trim_start_matches('v').to_owned()))
    });
    Some((name.split_whitespace().join("-").parse().ok()?, version))
}
