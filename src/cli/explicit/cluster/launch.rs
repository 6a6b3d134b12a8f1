//! Finds out whether a launcher started this process as a rank, and joins its job.

use crate::cli::supervise::Limits;
use crate::explicit::cluster::Cluster;

/// How many ranks a launcher has started, if one started this process: MPICH's and Slurm's PMI, Open
/// MPI, or Slurm's PMIx.
pub fn launched() -> Option<usize> {
    let number = |name| std::env::var(name).ok()?.parse().ok();
    let by_slurm = || number("PMIX_RANK").and(number("SLURM_STEP_NUM_TASKS"));
    number("PMI_SIZE")
        .or_else(|| number("OMPI_COMM_WORLD_SIZE"))
        .or_else(by_slurm)
}

/// This process as one of several ranks.
pub struct Membership {
    pub cluster: Cluster,
    /// Begins to end MPI, once all ranks have left. The channel closes when it has ended.
    pub finalize: Box<dyn FnOnce() -> std::sync::mpsc::Receiver<()>>,
}

/// Each process then searches alone.
#[cfg(not(feature = "mpi"))]
pub fn join(_: Limits, _: std::time::Duration) -> Result<Option<Membership>, Refusal> {
    Ok(None)
}

#[cfg_attr(not(feature = "mpi"), expect(dead_code, reason = "only MPI refuses"))]
pub enum Refusal {
    Limit(crate::cli::supervise::Ending),
    Unusable(String),
}

#[cfg(feature = "mpi")]
pub fn join(limits: Limits, patience: std::time::Duration) -> Result<Option<Membership>, Refusal> {
    use std::sync::mpsc::channel;

    use crate::explicit::cluster::Transport;
    use crate::explicit::cluster::mpi::Mpi;

    /// Lets every rank stop polling before any ends MPI. Over TCP, one that is still polling can see
    /// another off, and then waits in vain to be seen off itself (pmodels/mpich#6596).
    const SETTLING: std::time::Duration = std::time::Duration::from_millis(10);

    let Some(launched @ 2..) = launched() else {
        return Ok(None);
    };
    // Starting and ending both wait for all ranks, and must happen on one thread. So they get a thread
    // of their own, for which this one need not wait.
    let ((started, start), (ordered, order), (ended, end)) =
        (channel(), channel(), channel::<()>());
    std::thread::spawn(move || match Mpi::start() {
        Err(cause) => drop(started.send(Err(cause))),
        Ok((universe, transport)) => {
            drop(started.send(Ok(transport)));
            match order.recv() {
                Ok(()) => {
                    std::thread::sleep(SETTLING);
                    drop((universe, ended));
                }
                Err(_) => std::mem::forget(universe),
            }
        }
    });
    // Until all ranks have joined, none can give a sign of life.
    let join = move || start.recv_timeout(patience.max(crate::explicit::cluster::PATIENCE) * 4);
    let start = crate::cli::supervise::within(limits, "starting MPI", join);
    let transport = start
        .map_err(Refusal::Limit)?
        .unwrap_or(Err("not every rank has joined the job"));
    let transport = transport.map_err(|cause| Refusal::Unusable(cause.into()))?;
    if transport.ranks() != launched {
        return Err(Refusal::Unusable(format!(
            "the launcher started {launched} ranks, but MPI sees {}: \
             use the launcher of the library that `verify` was built with",
            transport.ranks()
        )));
    }
    Ok(Some(Membership {
        cluster: Cluster::new(transport, patience),
        finalize: Box::new(move || {
            _ = ordered.send(());
            end
        }),
    }))
}
