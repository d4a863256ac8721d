//! Relative links, with their anchors.

use regex::Regex;

use super::{Page, pages};

/// As GitHub and GitLab make them.
fn anchors(page: &Page) -> Vec<String> {
    let headings = page.lines().filter(|(_, language, line)| language.is_none() && line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    headings.map(|(_, _, heading)| anchor(heading)).collect()
}

fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
    target.exists() && (anchor.is_empty() || anchors(&Page::read(target)).iter().any(|known| known == anchor))
}

#[test]
fn relative_links_resolve() {
    let (code, link) = (Regex::new("`[^`]*`").unwrap(), Regex::new(r"\]\(([^):\s]+)\)").unwrap());
    let (mut count, mut broken) = (0, Vec::new());
    for page in pages() {
        for (number, _, line) in page.lines().filter(|(_, language, _)| language.is_none()) {
            for found in link.captures_iter(&code.replace_all(line, "")) {
                count += 1;
                if !resolves(&page, &found[1]) {
                    broken.push(format!("{}: {}", page.place(number), &found[1]));
                }
            }
        }
    }
    assert!(count > 0 && broken.is_empty(), "of {count} links, these lead nowhere:\n{}", broken.join("\n"));
}
