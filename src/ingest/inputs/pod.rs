//! The Kubernetes pod that a log's path names. The kubelet keeps each container's log in one place
//! and links to it from another, and the two paths have different forms.

use super::names::{file_name, is_container_id, is_rotation_number};

/// One container of a Kubernetes pod.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::ingest) struct Pod {
    pub name: String,
    pub namespace: String,
    pub container: String,
}

impl Pod {
    fn new(name: &str, namespace: &str, container: &str) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            container: container.into(),
        }
    }

    pub(super) fn of_path(path: &str) -> Option<Self> {
        let (stem, _) = file_name(path).split_once(".log")?;
        if is_rotation_number(stem) {
            Self::of_folders(path)
        } else {
            Self::of_link(stem)
        }
    }

    /// The log itself is `NAMESPACE_POD_UID/CONTAINER/0.log`.
    fn of_folders(path: &str) -> Option<Self> {
        let absolute = std::path::absolute(path).ok()?;
        let mut folders = absolute.to_str()?.rsplit('/').skip(1);
        let container = folders.next()?;
        let [namespace, name, uid] = three_parts_between_underscores(folders.next()?)?;
        if !uid.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-') {
            return None;
        }
        Some(Self::new(name, namespace, container))
    }

    /// The link to the log is `POD_NAMESPACE_CONTAINER-ID.log`.
    fn of_link(stem: &str) -> Option<Self> {
        let (names, id) = stem.rsplit_once('-')?;
        let [name, namespace, container] = three_parts_between_underscores(names)?;
        if !is_container_id(id) {
            return None;
        }
        Some(Self::new(name, namespace, container))
    }
}

fn three_parts_between_underscores(text: &str) -> Option<[&str; 3]> {
    let parts: Vec<&str> = text.split('_').collect();
    parts.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kubelet_names_the_pod_in_two_ways() {
        let pod = Some(Pod::new("web-0", "shop", "proxy"));
        assert_eq!(
            Pod::of_path("pods/shop_web-0_9f3a-77/proxy/2.log.20260304-101500.gz"),
            pod
        );
        assert_eq!(
            Pod::of_path(&format!("web-0_shop_proxy-{}.log", "0a".repeat(32))),
            pod
        );
        assert_eq!(Pod::of_path("my_nightly_runs/first/2.log"), None);
    }
}
