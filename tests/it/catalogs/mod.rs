//! Catalogs as people really write them: each shape, and each trap.

mod context;
mod contradictions;
mod identity;
mod json;
mod links;
mod locations;
mod locked;
mod saved;
mod tables;

fn hash(digit: char) -> String {
    digit.to_string().repeat(64)
}
