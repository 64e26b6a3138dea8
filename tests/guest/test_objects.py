# SPDX-License-Identifier: GPL-2.0
"""--track and --packet: the path of each object, and of each packet up to its drop."""

import collections

from tests.harness.disk import slow_disk
from tests.harness.guest import LINUX, GuestTest, configured, ktrail, needs, on_cpu, workload
from tests.harness.network import FAR, NEAR, PORT, NetworkTest, sender
from tests.harness.process import run

PART_CALLS = ["part_use", "part_finish", "part_use"]


def paths(recording):
    """The calls of each object, in order of time."""
    objects = collections.defaultdict(list)
    for call in recording.calls():
        objects[call["values"]["object"]].append(call)
    return list(objects.values())


def names(path):
    return [call["func"] for call in path]


def changes(path, name):
    seen = [call["values"][name] for call in path if call["values"].get(name)]
    return [value for at, value in enumerate(seen) if seen[at - 1:at] != [value]]


@needs("DEBUG_INFO_BTF_MODULES")
class Objects(GuestTest):
    def test_an_address_that_is_reused_is_a_new_object(self):
        with on_cpu(0):
            recording = self.record("--track", "struct test_part", command=workload("parts", 40))
        self.assertEqual(list(map(names, paths(recording))), [PART_CALLS] * 40)
        addresses = {path[0]["values"]["test_part"] for path in paths(recording)}
        self.assertEqual(len(addresses) < 40, int(recording.stdout) > 0)

    def test_an_object_that_once_matched_is_followed(self):
        recording = self.record("--track", "test_part", "--if", "test_part->serial == 3", "-A",
                                "serial=test_part->serial", command=workload("parts", 9))
        self.assertEqual([[call["values"]["serial"] for call in path] for path in paths(recording)],
                         [[3, 3, 0]])
        self.assertRegex(recording.tree(), r"(?s)test_part 1 at 0x.*part_finish\(serial=3\)")

    def test_targets_and_exclusions_narrow_the_functions(self):
        for words in ["part_f*"], ["-N", "part_use"]:
            self.assertEqual(ktrail("trace", "--dry-run", "--track", "test_part", *words).stdout,
                             "ktrail_test:part_finish\n")

    @needs("BLK_DEV_NULL_BLK")
    def test_bios_and_requests_through_their_interrupts(self):
        read = ["dd", f"if={slow_disk(self, 10**6)}", "of=/dev/null", "count=4", "iflag=direct"]
        for kind, first, last in (("bio", "submit_bio", "bio_endio"),
                                  ("request", "blk_mq_start_request", "t:block_rq_complete")):
            with self.subTest(kind):
                found = [path for path in paths(self.record("--track", kind, command=read))
                         if first in names(path)]
                self.assertEqual([[name for name in names(path) if name in (first, last)]
                                  for path in found], [[first, last]] * 4)

    def test_an_unknown_type_gets_near_names(self):
        self.assertIn("inode", ktrail("trace", "--track", "inod", status=1).stderr)


@needs("DEBUG_INFO_BTF", "VETH")
class Packets(NetworkTest):
    def follow(self, *args, command, rule=f"udp port {PORT}"):
        self.recording = self.record("--packet", rule, *args, command=command)
        self.assertEqual(self.recording.losses(), {})
        return paths(self.recording)

    def nft(self, hook, kind, rule):
        run(*self.there("nft", "-f", "-"), input=f"table ip t {{ chain c {{ type {kind} hook "
            f"{hook} priority -100; {rule}; }}; }}")

    def assertDropped(self, path, where, why):
        drop, = (call["values"] for call in path if call["func"] == "t:kfree_skb")
        self.assertRegex(drop["location"], where)
        self.assertIn("dropped in ", self.recording.tree())
        if LINUX >= (5, 18):
            self.assertIn(why, drop["reason"])

    def test_through_veth_and_namespaces_and_each_packet_is_its_own(self):
        listener = self.listen()
        found = self.follow(command=sender(count=3))
        self.assertEqual([listener.stdout.readline() for _ in range(3)], ["b'hello'\n"] * 3)
        self.assertEqual(len(found), 3)
        for path in found:
            self.assertEqual([name for name in names(path) if name in ("veth_xmit", "udp_rcv")],
                             ["veth_xmit"] * configured("DEBUG_INFO_BTF_MODULES") + ["udp_rcv"])
            self.assertEqual((changes(path, "dev"), changes(path, "netns")),
                             (["near", "far"], self.namespaces))
            flow, = changes(path, "packet")
            self.assertRegex(flow, rf"^{NEAR}:\d+ > {FAR}:{PORT} udp$")
            self.assertNotIn("t:kfree_skb", names(path))
        self.assertEqual(self.follow(command=sender(port=PORT + 1, count=3)), [])

    def test_a_drop_for_want_of_a_socket_and_a_clone_for_a_sniffer(self):
        sniffer = self.spawn("python3", "-ISuc", "import _socket as s; s = s.socket(17, 3, 0x300); "
                             "s.bind(('near', 3)); print(); input()")
        sniffer.stdout.readline()
        path, = self.follow(command=sender())
        self.assertDropped(path, r"udp\w*_rcv", "NO_SOCKET")
        self.assertIn("packet_rcv", names(path))
        self.assertGreater(len({call["values"]["sk_buff"] for call in path}), 1)

    @needs("NF_TABLES")
    def test_a_drop_by_nftables(self):
        self.nft("input", "filter", f"udp dport {PORT} drop")
        path, = self.follow(command=sender())
        self.assertDropped(path, "nf_hook_slow|nft_do_chain", "NETFILTER_DROP")

    def test_a_drop_by_rp_filter(self):
        run(*self.there("sh", "-c", "echo 1 >/proc/sys/net/ipv4/conf/far/rp_filter"))
        path, = self.follow(command=sender(source="10.77.0.1"))
        self.assertDropped(path, "ip_rcv_finish", "IP_RPFILTER")

    @needs("NFT_NAT")
    def test_through_nat_whichever_port_the_filter_names(self):
        self.nft("prerouting", "nat", f"udp dport {PORT} dnat to {FAR}:7777")
        self.listen(7777)
        path, = self.follow(command=sender())
        self.assertEqual([flow.split()[2] for flow in changes(path, "packet")],
                         [f"{FAR}:{PORT}", f"{FAR}:7777"])
        path, = self.follow(command=sender(), rule="udp dst port 7777")
        self.assertIn("udp_rcv", names(path))

    @needs("IPV6")
    def test_ipv6_and_a_filter_that_calculates(self):
        path, = self.follow(command=sender("::1"),
                            rule="ip6 and ip6[42:2] * 2 - len / 1000 == 19998")
        self.assertRegex(changes(path, "packet")[0], rf"^\[::1]:\d+ > \[::1]:{PORT} udp$")
