/* Linux maps code 64 KiB at a time, so code that is never run takes memory if it lies among code that is.
   This moves what a controller at rest has no use for out of the way. A wrong entry costs only memory.
   The patterns are for both kinds of Rust symbols, and catch more with those of `.cargo/release.toml`. */
SECTIONS {
  .text.offline : {
    /* Reading files, and the other commands */
    *(.text.*portico_manifest*)
    *(.text.*serde_saphyr* .text.*granit_parser* .text.*file_config* .text._ZN6notify* .text.*_6notify* .text.*$notify..*)
    *(.text.*3cel[0-9]* .text.*$cel..* .text.*antlr4rust* .text.*kube_cel* .text.*schemars* .text.*json_schema_props*)
    *(.text.*prost_reflect* .text.*regex_automata* .text.*regex_syntax* .text.*aho_corasick* .text.*annotate_snippets* .text.*clap_complete*)
    *(.text.*7portico3run* .text.*portico..run* .text.*7portico8commands* .text.*portico..commands*)
    *(.text.*portico_migrate* .text.*portico_launcher* .text.*3zip[0-9]* .text.*zlib_rs*)
    /* The sandbox's process */
    *(.text.*portico_lua_tools* .text.*full_moon* .text.*mlua*)
    *(.text.*portico_lua*analysis* .text.*portico_lua*simulation* .text.*portico_lua*sandbox* .text.*portico_lua*judge*)
    /* The services, and the policies that most controllers have none of */
    *(.text.*portico_services* .text.*5redis* .text.*$redis..* .text.*7combine* .text.*6bcrypt* .text.*blowfish* .text.*sha_crypt*)
    *(.text.*portico_api*security* .text.*portico_api*_traffic* .text.*portico_api*telemetry*)
    *(.text.*portico_compiler*security* .text.*portico_compiler*traffic* .text.*portico_envoy*security* .text.*portico_envoy*traffic*)
    *(.text.*portico_compiler*6policy*9extension* .text.*portico_compiler*11backend_tls* .text.*portico_compiler*3re2*)
    *(.text.*portico_envoy*9telemetry* .text.*portico_envoy*4wasm* .text.*portico_envoy*8ext_proc* .text.*portico_envoy*13external_auth*)
    *(.text.*portico_envoy*8computed* .text.*portico_envoy*6habits* .text.*portico_envoy*3lua* .text.*portico_envoy*9rejection*)
    /* Ingresses, which are off by default */
    *(.text.*portico_ingress* .text.*portico_api*ingress* .text.*portico_compiler*ingress* .text.*portico_identity*fallback*)
    /* The admin API, until someone asks */
    *(.text.*portico_insight* .text.*portico_admin* .text.*portico_dashboard* .text.*tonic_reflection* .text.*picture*)
    *(.text.*7portico3api* .text.*portico..api* .text.*7portico6remote* .text.*portico_identity*gatekeeper* .text.*portico_identity*dial*)
    /* Large collections */
    *(.text.*4sort*9quicksort* .text.*4sort*drift* .text.*4sort*heapsort* .text.*4sort*5pivot* .text.*9smallsort*sort[48]_stable*)
    *(.text.*5btree6remove* .text.*5btree*BalancingContext* .text.*5btree*6insert*5split* .text.*5btree3fix*)
    /* Backtraces, and algorithms that no certificate here has */
    *(.text.*5gimli* .text.*addr2line* .text.*rustc_demangle* .text.*miniz_oxide* .text.*backtrace_rs*)
    *(.text.*mldsa* .text.*ml_dsa* .text.mlkem1024* .text.mlkem512* .text.*p224* .text.*p521* .text.*aes_nohw*)
    /* Faults, and features of libraries that go unused */
    *(.text.*serde_path_to_error* .text.*fmt..Debug* .text.*3fmt5Debug* .text.*k8s_openapi*VolumeSource* .text.*regex_lite* .text.*jsonpath_rust* .text.*4pest[0-9]*)
  }
} INSERT AFTER .text;
