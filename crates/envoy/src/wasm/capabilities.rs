//! What a module may call, and be called for. It can import the rest, but those calls fail.
//!
//! Left out are HTTP and gRPC calls, which reach any cluster; foreign functions, which write Envoy's own state; and
//! queues, whose tokens any module can guess.

const CALLBACKS: &str = "
    proxy_on_vm_start proxy_validate_configuration proxy_on_configure proxy_on_tick proxy_on_context_create
    proxy_on_request_headers proxy_on_request_body proxy_on_request_trailers
    proxy_on_response_headers proxy_on_response_body proxy_on_response_trailers
    proxy_on_done proxy_on_log proxy_on_delete";

/// Shared data is kept apart by VM id, and properties are written under a prefix that Envoy does not act on.
const HOST_CALLS: &str = "
    proxy_log proxy_get_log_level proxy_get_status proxy_get_configuration proxy_set_effective_context proxy_done
    proxy_get_current_time_nanoseconds proxy_set_tick_period_milliseconds proxy_get_property proxy_set_property
    proxy_get_header_map_value proxy_get_header_map_pairs proxy_get_header_map_size proxy_set_header_map_pairs
    proxy_add_header_map_value proxy_replace_header_map_value proxy_remove_header_map_value
    proxy_get_buffer_status proxy_get_buffer_bytes proxy_set_buffer_bytes proxy_send_local_response
    proxy_continue_request proxy_continue_response proxy_continue_stream proxy_close_stream
    proxy_define_metric proxy_increment_metric proxy_record_metric proxy_get_metric
    proxy_get_shared_data proxy_set_shared_data";

/// Languages' runtimes call these as they start. Envoy has no files behind them, and logs what is written.
const WASI_CALLS: &str = "
    args_get args_sizes_get environ_get environ_sizes_get clock_res_get clock_time_get random_get
    poll_oneoff sched_yield proc_exit fd_write fd_read fd_seek fd_close fd_fdstat_get fd_fdstat_set_flags
    fd_filestat_get fd_prestat_get fd_prestat_dir_name";

pub(super) fn allowed() -> impl Iterator<Item = &'static str> {
    [CALLBACKS, HOST_CALLS, WASI_CALLS].into_iter().flat_map(str::split_whitespace)
}
