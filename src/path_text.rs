//! A path's parts as Python's `os.path` gives them. `std::path` would pass over a last slash or dot.

pub fn basename(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

pub fn dirname(path: &str) -> &str {
    let head = path.rfind('/').map_or("", |slash| &path[..=slash]);
    Some(head.trim_end_matches('/')).filter(|folder| !folder.is_empty()).unwrap_or(head)
}

pub fn splitext(path: &str) -> [&str; 2] {
    let name = basename(path).trim_start_matches('.');
    path.split_at(path.len() - name.rfind('.').map_or(0, |dot| name.len() - dot)).into()
}

pub fn joined(folder: String, name: &str) -> String {
    match name.starts_with('/') {
        true => name.to_owned(),
        false if folder.is_empty() || folder.ends_with('/') => folder + name,
        false => folder + "/" + name,
    }
}
