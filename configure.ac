AC_PREREQ([2.69])
AC_INIT([calltap], [0.1.0])

dnl configure removes "core" after each check, taking it for a core dump. Here it is a folder.
rm() {
    for ct_word; do
        shift
        test "$ct_word" = core || set -- "$@" "$ct_word"
    done
    command rm "$@"
}

AC_CONFIG_SRCDIR([api/calltap/calltap.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AS
AM_PROG_AR
AC_PROG_AWK
LT_INIT([disable-static])

AS_CASE([$host], [x86_64-*-linux-gnu | aarch64-*-linux-gnu], [],
    [AC_MSG_ERROR([calltap needs Linux with glibc on x86-64 or AArch64, not $host])])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing (Debian package: pkg-config)])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing (Debian package: pkg-config)])])

dnl CT_LACK(PART, DEBIAN-PACKAGE): leave the part out, unless it was asked for.
AC_DEFUN([CT_LACK], [
    AS_IF([test "$enable_$1" = yes], [AC_MSG_ERROR([--enable-$1 needs the Debian package $2, or its like])])
    ct_lacks_$1="$ct_lacks_$1 $2"
])

dnl CT_WANT(PART, PREFIX, MODULE, DEBIAN-PACKAGE)
AC_DEFUN([CT_WANT], [PKG_CHECK_MODULES([$2], [$3], [], [CT_LACK([$1], [$4])])])

dnl CT_DECIDE(PART)
AC_DEFUN([CT_DECIDE], [
    AS_IF([test -n "$ct_lacks_$1"], [enable_$1="no; it needs$ct_lacks_$1"],
        [test "$enable_$1" = auto], [enable_$1=yes])
])

AC_ARG_ENABLE([tools],
    [AS_HELP_STRING([--disable-tools], [build the library without the calltap command])],
    [], [enable_tools=auto])
AC_ARG_ENABLE([wrap],
    [AS_HELP_STRING([--disable-wrap], [build without calltap wrap and the wrappers])],
    [], [enable_wrap=auto])
AC_ARG_ENABLE([probes],
    [AS_HELP_STRING([--disable-probes], [build without --probe, -w imports and libcalltap-probe])],
    [], [enable_probes=auto])
AC_ARG_VAR([LLVM_PREFIX], [where libclang is installed])
AC_ARG_ENABLE([tests], [AS_HELP_STRING([--disable-tests], [do not look for cmocka])],
    [], [enable_tests=auto])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])],
    [], [enable_werror=no])
AC_ARG_WITH([sanitizer],
    [AS_HELP_STRING([--with-sanitizer=LIST], [build with -fsanitize=LIST, for make check-core])],
    [], [with_sanitizer=no])

PKG_CHECK_MODULES([URCU], [liburcu-cds >= 0.13], [],
    [AC_MSG_ERROR([liburcu 0.13 or later is missing (Debian package: liburcu-dev)])])

AS_IF([test "$enable_tools" != no], [
    CT_WANT([tools], [GLIB], [glib-2.0 >= 2.72], [libglib2.0-dev])
    CT_WANT([tools], [JANSSON], [jansson >= 2.13], [libjansson-dev])
    CT_WANT([tools], [ELF], [libelf], [libelf-dev])
    CT_WANT([tools], [DW], [libdw >= 0.175], [libdw-dev])
    CT_WANT([tools], [ZLIB], [zlib], [zlib1g-dev])
    CT_WANT([tools], [PROTOBUF], [libprotobuf-c], [libprotobuf-c-dev])
    
    dnl The demangler alone, where it is to be had: loading all of libstdc++ would slow each start.
    AC_CHECK_LIB([supc++], [__cxa_demangle], [DEMANGLE_LIBS=-lsupc++], [DEMANGLE_LIBS=-lstdc++])
    AC_CHECK_LIB([iberty], [rust_demangle_callback], [DEMANGLE_LIBS="$DEMANGLE_LIBS -liberty"],
        [CT_LACK([tools], [libiberty-dev])])
    AC_SUBST([DEMANGLE_LIBS])
    AC_PATH_PROG([PROTOC_C], [protoc-c])
    AS_IF([test -z "$PROTOC_C"], [CT_LACK([tools], [protobuf-c-compiler])])
])
CT_DECIDE([tools])

AS_IF([test "$enable_tools" != yes], [enable_wrap="no; they need the command"], [test "$enable_wrap" != no], [
    CT_WANT([wrap], [SQLITE], [sqlite3], [libsqlite3-dev])

    dnl libclang has no pkg-config file. The last folder that has it is the newest.
    AS_IF([test -z "$LLVM_PREFIX"], [
        for ct_prefix in /usr /usr/lib/llvm-*; do
            test -f "$ct_prefix/include/clang-c/Index.h" && LLVM_PREFIX=$ct_prefix
        done
    ])
    AS_IF([test ! -f "$LLVM_PREFIX/include/clang-c/Index.h"], [CT_LACK([wrap], [libclang-dev])])
])
CT_DECIDE([wrap])

dnl Zydis has no pkg-config file. The instructions of AArch64 need no decoder.
AS_IF([test "$enable_probes" != no && test "$host_cpu" = x86_64], [
    AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeInstruction], [ZYDIS_LIBS=-lZydis],
        [CT_LACK([probes], [libzydis-dev])])
])
AC_SUBST([ZYDIS_LIBS])
CT_DECIDE([probes])

AS_IF([test "$enable_tests" != no], [CT_WANT([tests], [CMOCKA], [cmocka >= 1.1], [libcmocka-dev])])
CT_DECIDE([tests])

AM_CONDITIONAL([WRAP], [test "$enable_wrap" = yes])
AM_CONDITIONAL([PROBES], [test "$enable_probes" = yes])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([NATIVE], [test "$cross_compiling" != yes])
AM_CONDITIONAL([TOOLS], [test "$enable_tools" = yes])
AM_CONDITIONAL([TESTS_ENABLED], [test "$enable_tests" = yes])

WARNING_FLAGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARNING_FLAGS="$WARNING_FLAGS -Werror"])
AC_SUBST([WARNING_FLAGS])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
BUILD_FLAGS=$WARNING_FLAGS
AS_IF([test "$with_sanitizer" != no], [
    BUILD_FLAGS="$BUILD_FLAGS -fsanitize=$with_sanitizer -fno-sanitize-recover=all"
    BUILD_FLAGS="$BUILD_FLAGS -fno-omit-frame-pointer -DCT_SYSTEM_MALLOC"
])
AC_SUBST([BUILD_FLAGS])
AC_SUBST([SANITIZER], [$with_sanitizer])

dnl Link-time optimisation inlines the public accessors into the built-in tracers' callbacks.
AS_IF([test "$with_sanitizer" = no], [
    ct_saved_cflags=$CFLAGS
    CFLAGS="$CFLAGS -Werror -flto=auto -ffat-lto-objects"
    AC_LINK_IFELSE([AC_LANG_PROGRAM], [LTO_FLAGS="-flto=auto -ffat-lto-objects"])
    CFLAGS=$ct_saved_cflags
])
AC_SUBST([LTO_FLAGS])

dnl Intel's Skylake family decodes a jump anew each time if it crosses a 32-byte boundary. A traced
dnl call has some thirty jumps, and takes a tenth longer for it. The first form is gcc's.
ct_saved_cflags=$CFLAGS
for ct_flag in -Wa,-mbranches-within-32B-boundaries -mbranches-within-32B-boundaries; do
    CFLAGS="$ct_saved_cflags -Werror $ct_flag"
    AS_IF([test -z "$BRANCH_FLAGS"], [AC_LINK_IFELSE([AC_LANG_PROGRAM], [BRANCH_FLAGS=$ct_flag])])
done
CFLAGS=$ct_saved_cflags
AC_SUBST([BRANCH_FLAGS])

dnl Programs that are built against a private prefix then run with no variables set.
AS_IF([test "$prefix" != /usr], [PC_RPATH='-Wl,-rpath,${libdir}'])
AC_SUBST([PC_RPATH])

AC_CONFIG_FILES([Makefile install/calltap.pc install/calltap-probe.pc])
AC_OUTPUT

AC_MSG_NOTICE([calltap $PACKAGE_VERSION will be built:
    library    yes, into $prefix
    command    $enable_tools
    wrappers   $enable_wrap
    probes     $enable_probes
    tests      $enable_tests])
