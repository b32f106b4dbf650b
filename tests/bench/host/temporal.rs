//! The same life as a Temporal workflow: two activities that get the finding, and then a signal. It speaks the
//! workers' protocol itself, so that no SDK's time counts against the server. Field numbers are from
//! `temporal.api`, as the server's reflection gives them.

use futures::future::join_all;
use prost::Message;
use tokio::sync::Semaphore;
use tonic::transport::Channel;

use crate::{
    lifecycle::IN_FLIGHT,
    measure::{in_flight, rate},
    peers::Peer,
    wire::{Wire, message},
    work::{finding, request_id, scaled},
};

const NAMESPACE: &[u8] = b"default";

const ACTIVITY_SCHEDULED: u64 = 10;
const ACTIVITY_COMPLETED: u64 = 12;
const SIGNALLED: u64 = 26;
const SCHEDULE_ACTIVITY: u64 = 1;
const COMPLETE_WORKFLOW: u64 = 4;

struct Temporal {
    channel: Channel,
    /// A permit for each workflow that has completed.
    completed: Semaphore,
}

pub async fn run() -> f64 {
    let (peer, workflows) = (Peer::temporal(), scaled(600));
    let temporal = Temporal { channel: peer.channel(), completed: Semaphore::new(0) };
    let workers =
        join_all((0..IN_FLIGHT).map(|_| async { tokio::join!(temporal.decide(), temporal.attempt()) }));
    let measured = async {
        // Its first workflow also loads the queues.
        temporal.live(workflows).await;
        let all = in_flight(IN_FLIGHT, 0..workflows, async |_, number| temporal.live(number).await);
        rate("Temporal's dev server", peer.process.id(), workflows, all).await
    };
    tokio::select! {
        rate = measured => rate,
        _ = workers => unreachable!("workers poll for ever"),
    }
}

impl Temporal {
    async fn call(&self, method: &str, request: Wire) -> Wire {
        let path = format!("/temporal.api.workflowservice.v1.WorkflowService/{method}");
        request.send(&self.channel, &path).await.unwrap_or_else(|status| panic!("{method}: {status}"))
    }

    /// Starts a workflow, and waits until one has completed.
    async fn live(&self, number: u64) {
        let finding = finding(number);
        let input = Wire::default().with(1, message([(2, &finding.encode_to_vec())]));
        let start = message([(1, NAMESPACE), (2, finding.key.as_bytes()), (10, request_id().as_bytes())]);
        self.call("StartWorkflowExecution", start.with(3, named("case")).with(4, queue()).with(5, input))
            .await;
        self.completed.acquire().await.unwrap().forget();
    }

    async fn poll(&self, method: &str) -> Wire {
        loop {
            let task = self.call(method, message([(1, NAMESPACE)]).with(2, queue())).await;
            if !task.bytes(1).is_empty() {
                return task;
            }
        }
    }

    /// The workflow's code: what comes next follows from its history.
    async fn decide(&self) {
        loop {
            let task = self.poll("PollWorkflowTaskQueue").await;
            let events = Vec::from_iter(task.inner(8).next().unwrap().inner(1));
            let [scheduled, completed, signalled] = [ACTIVITY_SCHEDULED, ACTIVITY_COMPLETED, SIGNALLED]
                .map(|kind| events.iter().filter(|event| event.number(3) == kind).count());
            let mut answer = message([(1, task.bytes(1)), (9, NAMESPACE)]);
            if signalled > 0 {
                answer = answer.with(2, message([(4, b"")]).with_number(1, COMPLETE_WORKFLOW));
            } else if let Some(rung) =
                ["simple", "architect"].get(scheduled).filter(|_| scheduled == completed)
            {
                let started = events[0].inner(6).next().unwrap();
                let activity = message([(1, rung.as_bytes()), (6, started.bytes(6))])
                    .with(2, named("attempt"))
                    .with(4, queue())
                    .with(9, Wire::default().with_number(1, 60));
                answer = answer.with(2, Wire::default().with_number(1, SCHEDULE_ACTIVITY).with(2, activity));
            }
            self.call("RespondWorkflowTaskCompleted", answer).await;
            self.completed.add_permits(signalled);
        }
    }

    /// A worker, and then the person who decides after the second attempt.
    async fn attempt(&self) {
        loop {
            let task = self.poll("PollActivityTaskQueue").await;
            self.call("RespondActivityTaskCompleted", message([(1, task.bytes(1)), (4, NAMESPACE)])).await;
            if task.bytes(6) == b"architect" {
                let id = request_id();
                let signal =
                    message([(1, NAMESPACE), (2, task.bytes(4)), (3, b"dismiss"), (6, id.as_bytes())]);
                self.call("SignalWorkflowExecution", signal).await;
            }
        }
    }
}

fn named(name: &str) -> Wire {
    message([(1, name.as_bytes())])
}

fn queue() -> Wire {
    named("cases")
}
