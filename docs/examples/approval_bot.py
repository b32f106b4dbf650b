"""Asks a person about each proposal. Usage: THYMUS_TOKEN=… approval_bot.py HOST:PORT PERSON"""

import os
import sys
from pathlib import Path

import grpc
from thymus.v1.approval_service_pb2 import ApproveRequest
from thymus.v1.approval_service_pb2_grpc import ApprovalServiceStub
from thymus.v1.case_service_pb2 import GetCaseRequest, WatchEventsRequest
from thymus.v1.case_service_pb2_grpc import CaseServiceStub

address, person = sys.argv[1], sys.argv[2].encode()
channel = grpc.insecure_channel(address)  # Beyond loopback, use grpc.secure_channel.
cases, approvals = CaseServiceStub(channel), ApprovalServiceStub(channel)
auth = [("authorization", f"Bearer {os.environ['THYMUS_TOKEN']}"), ("thymus-person-bin", person)]
call = {"metadata": auth, "wait_for_ready": True}
cursor = Path("cursor")
cursor.touch()
# The host is restarting, or somebody else has decided, or the proposal was replaced.
passing = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.FAILED_PRECONDITION, grpc.StatusCode.ABORTED)

while True:
    watch = WatchEventsRequest(after_cursor=int(cursor.read_text() or 0), kinds=["EVENT_KIND_PROPOSED"])
    try:
        for news in cases.WatchEvents(watch, **call):
            case = cases.GetCase(GetCaseRequest(case_id=news.event.case_id), **call).case
            if case.proposal.id == news.event.proposal_id and not case.proposal.HasField("review"):
                text = f"{case.title}\n{case.reason}\n{case.attempts[-1].diff}"
                print("".join(c if c.isprintable() or c in "\n\t" else "?" for c in text))
                if input(f"Approve {case.proposal.id}? [y/N] ") == "y":
                    approvals.Approve(ApproveRequest(proposal_ids=[case.proposal.id]), **call)
            cursor.write_text(str(news.event.cursor))
    except grpc.RpcError as error:
        if error.code() not in passing:
            raise
