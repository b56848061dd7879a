//! A small program for `rustc -O` to compile: it groups its arguments' words by their counts.
use std::collections::{BTreeMap, HashMap};
fn main() {
    let text = std::env::args().collect::<Vec<_>>().join(" ");
    let mut counts: HashMap<String, usize> = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word.to_lowercase()).or_default() += 1;
    }
    let mut by_count: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for (word, count) in counts {
        by_count.entry(count).or_default().push(word);
    }
    for (count, mut words) in by_count {
        words.sort();
        println!("{count}: {words:?}");
    }
}
