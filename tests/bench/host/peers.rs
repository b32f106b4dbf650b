//! The other servers, each on free loopback ports with its data in a scratch project.

use std::{
    env,
    net::{SocketAddr, TcpListener, TcpStream},
};

use thymus_harness::{Project, Running, wait_for};
use tonic::transport::{Channel, Endpoint};

pub struct Peer {
    pub process: Running,
    pub url: String,
    _scratch: Project,
}

impl Peer {
    pub fn alertmanager() -> Peer {
        let (scratch, [address]) = (Project::new(), free_addresses());
        scratch.write("config.yml", "route: {receiver: nobody}\nreceivers: [{name: nobody}]\n");
        let flags = format!(
            "--config.file=config.yml --storage.path=data --cluster.listen-address= --web.listen-address={address}"
        );
        Peer::start(scratch, &["prometheus-alertmanager", "alertmanager"], &flags, address)
    }

    pub fn etcd() -> Peer {
        let [clients, peers] = free_addresses();
        let flags = format!(
            "--data-dir=data --listen-client-urls=http://{clients} --advertise-client-urls=http://{clients} \
             --listen-peer-urls=http://{peers} --initial-advertise-peer-urls=http://{peers} \
             --initial-cluster=default=http://{peers}"
        );
        Peer::start(Project::new(), &["etcd"], &flags, clients)
    }

    /// On SQLite, with one partition a queue, as suits one machine. It does not look for a newer version.
    pub fn temporal() -> Peer {
        let [address] = free_addresses();
        let flags = format!(
            "server start-dev --headless --db-filename=data.db --ip=127.0.0.1 --port={} \
             --dynamic-config-value=frontend.enableServerVersionCheck=false \
             --dynamic-config-value=matching.numTaskqueueReadPartitions=1 \
             --dynamic-config-value=matching.numTaskqueueWritePartitions=1",
            address.port()
        );
        let mut peer = Peer::start(Project::new(), &["temporal"], &flags, address);
        peer.process.wait_for_output("Metrics:");
        peer
    }

    pub fn channel(&self) -> Channel {
        Endpoint::from_shared(self.url.clone()).unwrap().connect_lazy()
    }

    fn start(scratch: Project, names: &[&str], flags: &str, address: SocketAddr) -> Peer {
        let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let program = names.iter().find(|name| folders.iter().any(|folder| folder.join(name).is_file()));
        let program = program.unwrap_or_else(|| panic!("this benchmark needs one of {names:?} on the PATH"));
        let mut process = scratch.spawn(scratch.command(program).args(flags.split_whitespace()));
        wait_for(program, || {
            assert!(process.exited().is_none(), "{program} did not start");
            TcpStream::connect(address).ok()
        });
        Peer { process, url: format!("http://{address}"), _scratch: scratch }
    }
}

fn free_addresses<const N: usize>() -> [SocketAddr; N] {
    [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).map(|socket| socket.local_addr().unwrap())
}
