use std::collections::BTreeSet;

use super::*;
use crate::inspect::torch::{Assertion, Library, traces};

/// Asserted on that line in 2.8 and 2.9.
const SHARED_LINE: &str = "INTERNAL ASSERT FAILED at \"/x/c10/util/ArrayRef.h\":61, please";

fn parsed(text: &str) -> Option<Assertion> {
    Assertion::parse(text.as_bytes())
}

/// The candidates of a library with the assertion `SHARED_LINE`.
fn candidates(is_for_windows: bool, imports: &[&str]) -> String {
    let library = Library {
        path: "demo/_C",
        is_for_windows,
        assertions: &BTreeSet::from_iter(parsed(SHARED_LINE)),
        imports,
    };
    traces(&[library]).unwrap().candidates_text()
}

#[test]
fn an_assertion_is_known_by_its_last_two_names_however_they_are_spelled() {
    let expected = parsed(SHARED_LINE);
    assert!(expected.is_some());
    for path in [
        "util/ArrayRef.h",
        r"C:\\env\\torch\\include\\c10/util\\ArrayRef.h",
        "é/include/include/c10/util/ArrayRef.h",
    ] {
        assert_eq!(
            parsed(&format!("INTERNAL ASSERT FAILED at \"{path}\":61,")),
            expected,
            "{path}"
        );
    }
    for rest in [
        "csrc/own.cpp\":61,",
        "ArrayRef.h\":61,",
        "util/ArrayRef.h\":6",
        "util/ArrayRef.h\":99999999999,",
    ] {
        assert_eq!(
            parsed(&format!("INTERNAL ASSERT FAILED at \"{rest}")),
            None,
            "{rest}"
        );
    }
}

#[test]
fn imports_narrow_the_minors_on_both_systems() {
    assert_eq!(
        candidates(false, &["_ZN3c1019UndefinedTensorImpl10_singletonE"]),
        "2.8 or 2.9"
    );
    assert_eq!(candidates(false, &["_ZN3c1014KernelFunctionD1Ev"]), "2.9");
    assert_eq!(candidates(true, &["??0IValue@c10@@QEAA@_K@Z"]), "2.9");
}

#[test]
fn an_import_that_no_release_has_shows_another_torch_unless_pypi_lacks_that_build() {
    assert_eq!(candidates(false, &["_ZN3c106futureEv"]), "");
    assert_eq!(
        candidates(false, &["_ZN3c103hip9SetDeviceEab"]),
        "2.8 or 2.9"
    );
    assert_eq!(
        candidates(true, &["?SetDevice@cuda@c10@@YA?AW4cudaError@@C_N@Z"]),
        "2.8 or 2.9"
    );
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn an_assertion_is_found_wherever_it_lies_and_however_it_is_read(
        before in "(INTERNAL ASSERT FAILED at \"|CCOB|[a-z\":/]{0,40}){0,6}",
        step in 1..300_usize,
    ) {
        let bytes = [&fixture("cpu.so"), before.as_bytes(), SHARED_LINE.as_bytes(), &[0; 64]].concat();
        let member = read_member("demo/_C.so", bytes.len() as u64, || Ok(Dribble(&bytes, step)));
        prop_assert_eq!(member.unwrap().unwrap().assertions, BTreeSet::from_iter(parsed(SHARED_LINE)));
    }
}
