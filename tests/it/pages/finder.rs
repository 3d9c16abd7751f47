//! The finder, as visitors use it.

use super::{from_disk, large_site, over_http, small_site};

#[test]
fn there_is_no_command_until_all_that_it_depends_on_is_known() {
    over_http(&small_site(), "finder", "asksUntilAllIsKnown");
}

#[test]
fn any_machine_can_be_chosen() {
    over_http(&small_site(), "finder", "refusesNoAnswer");
}

#[test]
fn builds_for_some_gpus_make_it_ask_and_name_the_cards() {
    over_http(&small_site(), "finder", "gpus");
}

#[test]
fn a_missing_build_has_its_reason_a_near_match_and_the_changes_that_help() {
    over_http(&small_site(), "finder", "remedies");
}

#[test]
fn versions_libraries_installers_and_shells_can_be_chosen() {
    over_http(&small_site(), "finder", "versionsSearchAndShells");
}

#[test]
fn a_paste_replaces_the_one_before_and_says_what_it_guessed_or_lacks() {
    from_disk(&small_site(), "finder", "pastes");
}

#[test]
fn back_undoes_a_change_and_the_header_keeps_the_selection() {
    over_http(&small_site(), "finder", "history");
}

#[test]
fn it_works_by_keyboard_from_a_file_url() {
    from_disk(&small_site(), "finder", "keyboard");
}

#[test]
fn data_from_a_newer_site_gives_no_command() {
    over_http(&large_site(), "finder", "staleData");
}
