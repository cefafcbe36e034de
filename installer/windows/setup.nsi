; Installs for the current user, so it needs no administrator. package.cmake gives the definitions.
Target ${TARGET}
Name "Matchbench"
OutFile "${OUT}"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Matchbench"
!define FILE_TYPE "Matchbench.Workspace"
!define SHCNE_ASSOCCHANGED 0x08000000
InstallDir "$LOCALAPPDATA\Programs\Matchbench"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "Matchbench"
VIAddVersionKey FileDescription "Matchbench setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "The Matchbench authors"

!include MUI2.nsh
!define MUI_ICON matchbench.ico
!define MUI_UNICON matchbench.ico
!define MUI_FINISHPAGE_RUN "$INSTDIR\matchbench.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro RefreshFileTypes
  System::Call "shell32::SHChangeNotify(i ${SHCNE_ASSOCCHANGED}, i 0, p 0, p 0)"
!macroend

Section
  SetOutPath "$INSTDIR"
  File /r "${STAGE}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  SetOutPath "$DOCUMENTS" ; Where the shortcut starts.
  CreateShortcut "$SMPROGRAMS\Matchbench.lnk" "$INSTDIR\matchbench.exe"

  WriteRegStr HKCU "Software\Classes\.matchbench" "" "${FILE_TYPE}"
  WriteRegStr HKCU "Software\Classes\${FILE_TYPE}" "" "Matchbench workspace"
  WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\DefaultIcon" "" "$INSTDIR\matchbench.exe,0"
  WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\shell\open\command" "" '"$INSTDIR\matchbench.exe" "%1"'
  !insertmacro RefreshFileTypes

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "Matchbench"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\matchbench.exe"
  WriteRegStr HKCU "${UNINSTALL_KEY}" Publisher "The Matchbench authors"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

Section Uninstall
  ; Windows keeps a running program from being deleted, which would leave half an installation.
  retry:
  ClearErrors
  Delete "$INSTDIR\matchbench.exe"
  Delete "$INSTDIR\matchbench-cli.exe"
  IfErrors 0 closed
  MessageBox MB_RETRYCANCEL "Matchbench is running. Close it, then choose Retry." /SD IDCANCEL IDRETRY retry
  Abort
  closed:

  Delete "$INSTDIR\uninstall.exe"
  !include "${REMOVALS}"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Matchbench.lnk"

  ReadRegStr $0 HKCU "Software\Classes\.matchbench" ""
  StrCmp $0 "${FILE_TYPE}" 0 +2
  DeleteRegKey HKCU "Software\Classes\.matchbench"
  DeleteRegKey HKCU "Software\Classes\${FILE_TYPE}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  ; The theme and layout. Unsaved work that awaits recovery is the user's, and stays.
  DeleteRegKey HKCU "Software\Matchbench"
  !insertmacro RefreshFileTypes
SectionEnd
