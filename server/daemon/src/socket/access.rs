//! Who may connect. The mode of the socket file is not relied on: an inherited one is not ours to set.

use anyhow::Context;
use tokio::net::UnixStream;

#[derive(Clone, Copy)]
pub struct Access {
    owner: u32,
    group: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The daemon's own user, or root.
    Owner,
    Member,
}

impl Access {
    pub fn new(group: Option<&str>) -> anyhow::Result<Self> {
        let group = group.map(|name| {
            uzers::get_group_by_name(name)
                .map(|group| group.gid())
                .or_else(|| name.parse().ok())
                .with_context(|| format!("there is no group `{name}`"))
        });
        Ok(Self {
            owner: rustix::process::geteuid().as_raw(),
            group: group.transpose()?,
        })
    }

    pub(super) fn group(self) -> Option<u32> {
        self.group
    }

    /// By the credentials that the kernel recorded when the peer connected.
    pub(super) fn role_of(self, stream: &UnixStream) -> Option<Role> {
        let peer = stream.peer_cred().ok()?;
        if peer.uid() == self.owner || peer.uid() == 0 {
            return Some(Role::Owner);
        }
        let group = self.group?;
        (peer.gid() == group || supplementary_groups(stream).contains(&group))
            .then_some(Role::Member)
    }
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "rustix does not wrap SO_PEERGROUPS")]
fn supplementary_groups(stream: &UnixStream) -> Vec<u32> {
    use std::os::fd::AsRawFd;

    const NGROUPS_MAX: usize = 65_536;
    let mut groups = vec![0_u32; NGROUPS_MAX];
    let mut bytes = size_of_val(groups.as_slice()) as libc::socklen_t;
    let buffer = groups.as_mut_ptr().cast();
    // SAFETY: the descriptor is open, and `buffer` has room for `bytes`.
    let status = unsafe {
        libc::getsockopt(
            stream.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERGROUPS,
            buffer,
            &raw mut bytes,
        )
    };
    groups.truncate(if status == 0 {
        bytes as usize / size_of::<u32>()
    } else {
        0
    });
    groups
}

#[cfg(not(target_os = "linux"))]
fn supplementary_groups(_: &UnixStream) -> Vec<u32> {
    Vec::new()
}
